"""Mutated files through every reader and the rule parser, under a cap on time and memory.

    python -m benchmarks.fuzz [--count 10000] [--seed 0] [--real DATA/formats] [--case N]

Each must be accepted, or refused with a message that does not quote the patient. What a reader accepts is
diagnosed too. `--real` adds real recorders' files, and `--case` runs one input again, with its traceback.
"""

import argparse
import io
import json
import resource
import signal
import sys
import tarfile
import time
import traceback
import warnings
import zipfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import openpyxl
from PIL import Image

from benchmarks.mutations import mutate
from benchmarks.timing import print_header, print_row
from ml.datasets.archives import Unpacker
from ml.datasets.clues import patient_words
from ml.datasets.dataset import Record
from ml.datasets.labelling import label_from_table
from ml.ecg.readers import FORMATS
from ml.errors import InputError
from ml.files import read_one
from ml.inference.diagnosis import diagnose, result_fields
from ml.inference.model import open_model
from ml.labels.options import LabelOptions
from ml.rules.builtin import built_in
from ml.rules.checks import check_rules, find_remarks
from ml.rules.document import read_document, to_document
from ml.rules.language import parse
from ml.tasks import Hints, get_task
from tests import pictures
from tests.ml.ecg.readers.writers import NAME, PATIENT_ID, files_in

CPU_S = 10
WALL_S = 120
MEMORY_BYTES = 2 * 2**30
MEASURED_RULES = "\nlong: qtc_ms >= 500 and not (LBBB or PR) -> LQT\nslow: SB -> heart_rate_bpm < 65\n"
TABLE = [
    ["record", "name", "patient_id", "acquired_at", "split", "labels"],
    *([f"r{n}.hea", NAME, PATIENT_ID, f"2020-03-0{n} 10:15", "train", "AF;164909002"] for n in range(1, 9)),
]
starter = cache(open_model)


def read_ecg(files):
    with TemporaryDirectory() as folder:
        Path(folder, "file").write_bytes(next(iter(files.values())))
        patient_words(Path(folder, "file"))
    task = get_task("ecg")
    recording = task.decode(task.encode(read_one(task, files, Hints())))
    json.dumps(result_fields(diagnose(recording, starter(), built_in("cardiology"), None)), allow_nan=False)


def read_picture(files):
    task = get_task("voc")
    task.preprocess(task.decode(task.encode(read_one(task, files, Hints()))), task.preprocessing)


def read_annotations(task, record, files):
    if refused := get_task(task).annotate([record], list(files), files, Hints()).refused:
        raise InputError(refused[0][1].code, refused[0][1].message)


def read_labels(files):
    records = [Record(f"r{n}", str(n), "shard", 0, 0, {}) for n in range(9)]
    label_from_table(*files.values(), records, LabelOptions(), b"key")


def unpack(files):
    [(name, content)] = files.items()
    with TemporaryDirectory() as folder:
        Unpacker(Path(folder, "inside")).add(name, io.BytesIO(content))
        assert [path.name for path in Path(folder).iterdir()] == ["inside"]


def read_rules(parser, files):
    rule_set = parser(next(iter(files.values())).decode(errors="replace"))
    check_rules(rule_set)
    find_remarks(rule_set, starter().labels)
    starter().decoder(rule_set).decode(starter().thresholds + 0.01, starter().thresholds, {}, (), ())


def tables():
    book = openpyxl.Workbook()
    for row in TABLE:
        book.active.append(row)
    book.save(workbook := io.BytesIO())
    flags = "Title\nfile;AF;SB;strat_fold\n" + "".join(f"r{n};1;{n % 2};{n + 2}\n" for n in range(9))
    scp = "ecg_id,scp_codes\n" + "".join(f"r{n},\"{{'AFIB': 100.0, 'SR': 0.0}}\"\n" for n in range(9))
    texts = ["\n".join(map(",".join, TABLE)), flags, scp]
    return [{"table": content} for content in (*(text.encode() for text in texts), workbook.getvalue())]


def archives():
    members = {"a/one.hea": b"one 12 500\n" * 20, "a/b/two.dat": bytes(range(256))}
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    found = [{"set.zip": zipped.getvalue()}]
    for name, mode in (("set.tar", "w"), ("set.tar.xz", "w:xz")):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
            for path, content in members.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        found.append({name: packed.getvalue()})
    return found


@cache
def targets(real):
    """For each kind of input, what reads it and the intact files to start from."""
    rules = built_in("cardiology").text + MEASURED_RULES
    document = to_document(parse(rules), "mine").model_dump_json()
    image = Image.open(io.BytesIO(pictures.picture(1)))
    kinds = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
    with TemporaryDirectory() as folder:
        coco = pictures.write_coco(Path(folder), "val", [1]).read_bytes()
    voc = {"Annotations/1.xml": pictures.voc_xml(["cat", "dog"]).encode(), "ImageSets/Main/val.txt": b"1\n"}
    found = {format: (read_ecg, [files_in(format)]) for format in FORMATS} | {
        "label tables": (read_labels, tables()),
        "archives": (unpack, archives()),
        "pictures": (read_picture, [{f"a.{kind.lower()}": pictures.encoded(image, kind)} for kind in kinds]),
        "voc": (partial(read_annotations, "voc", "JPEGImages/1"), [voc]),
        "coco": (
            partial(read_annotations, "coco", f"val/{1:012}"),
            [{"annotations/instances_val.json": coco}],
        ),
        "rules": (
            partial(read_rules, parse),
            [{"a": text.encode()} for text in (rules, built_in("dost-2023").text)],
        ),
        "rules as JSON": (partial(read_rules, read_document), [{"a": document.encode()}]),
    }
    if real:
        paths = [real / name for name in get_task("ecg").find([str(path) for path in real.glob("*/*")])]
        groups = [[path, *path.parent.glob(f"{path.stem}.[dm]at")] for path in paths]
        found["real recordings"] = (
            read_ecg,
            [{own.name: own.read_bytes() for own in group} for group in groups],
        )
    return found


def target_of(number, real):
    return list(targets(real))[number % len(targets(real))]


def run_case(number, seed, real):
    random = Random(f"{seed} {number}")
    read, seeds = targets(real)[target_of(number, real)]
    files = dict(random.choice(seeds))
    name = random.choice([next(iter(files)), *files])
    read(files | {name: mutate(files[name], random)})


def cap():
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def judge(number, seed, real):
    """The outcome, its CPU seconds, and the peak memory. A timer that runs out kills the process."""
    signal.setitimer(signal.ITIMER_PROF, CPU_S)
    signal.setitimer(signal.ITIMER_REAL, WALL_S)
    start, outcome = time.process_time(), "accepted"
    try:
        run_case(number, seed, real)
    except InputError as error:
        outcome = "refused"
        if isinstance(error.__context__, MemoryError):
            outcome = "wanted more memory than the cap"
        elif NAME in f"{error} {error.details}" or PATIENT_ID in f"{error} {error.details}":
            outcome = f"quotes the patient: {error}"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        outcome = f"{type(error).__name__} at {place.filename}:{place.lineno}"
    return outcome, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def outcomes(count, seed, real):
    number = 0
    while number < count:
        with ProcessPoolExecutor(1, initializer=cap) as pool:
            try:
                while number < count:
                    yield number, *pool.submit(judge, number, seed, real).result()
                    number += 1
            except BrokenProcessPool:
                yield number, "crashed, or ran out of time", CPU_S, 0
                number += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=lambda text: Path(text).resolve())
    parser.add_argument("--case", type=int)
    arguments = parser.parse_args()
    if arguments.case is not None:
        return run_case(arguments.case, arguments.seed, arguments.real)
    targets(arguments.real)
    tallies, slowest_s, peak_mb = defaultdict(Counter), defaultdict(float), 0
    for number, outcome, cpu_s, memory_mb in outcomes(arguments.count, arguments.seed, arguments.real):
        target = target_of(number, arguments.real)
        if outcome not in ("accepted", "refused"):
            print(f"Case {number} ({target}): {outcome}", flush=True)
            outcome = "faults"
        tallies[target][outcome] += 1
        slowest_s[target], peak_mb = max(slowest_s[target], cpu_s), max(peak_mb, memory_mb)
    print_header("Input", "Accepted", "Refused", "Faults", "Slowest")
    tallies["all"], slowest_s["all"] = sum(tallies.values(), Counter()), max(slowest_s.values())
    for target, tally in tallies.items():
        print_row(target, tally["accepted"], tally["refused"], tally["faults"], f"{slowest_s[target]:.2f} s")
    print(f"Peak memory: {peak_mb:.0f} MB")
    return sys.exit(bool(tallies["all"]["faults"]))


if __name__ == "__main__":
    main()
