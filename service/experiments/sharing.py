"""One preprocessing for all the parts of a job, through the job's scratch files."""

from ml.training.blueprint import Blueprint
from ml.training.experiments.corpus import FILES, Corpus, read_corpus, write_corpus
from service.jobs.context import JobContext
from service.jobs.files import scratch_key
from service.jobs.inputs import Inputs


def share_corpus(context: JobContext, blueprint: Blueprint) -> Corpus:
    inputs, share = Inputs(context), 1 / (context.spec["parts"] + 1)
    write_corpus(
        inputs.dataset(),
        inputs.label_set(),
        blueprint,
        context.workdir,
        lambda done: context.progress(done * share),
    )
    for name in FILES:
        with (context.workdir / name).open("rb") as file:
            context.backend.blobs.write(f"{context.scratch}/{name}", file)
    return read_corpus(context.workdir)


def fetch_corpus(context: JobContext) -> Corpus:
    """For the job that shared it, or for one of its parts."""
    for name in FILES:
        key = f"{scratch_key(context.spec.get('parent', context.id))}/{name}"
        context.backend.blobs.download(key, context.workdir / name)
    return read_corpus(context.workdir)
