"""The figures of docs/rules.md and their times in docs/speed.md, as Markdown.

    python -m benchmarks.rules decoding
    python -m benchmarks.rules preview DATA/ptb-xl
    python -m benchmarks.rules effect DATA/ptb-xl

The folder holds `records100/` and `labels.csv`. `preview` imports all of it first, which takes minutes.
"""

import csv
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.arrays import Floats
from ml.errors import Notice
from ml.inference.batch import diagnose_records
from ml.inference.card import Validation
from ml.inference.model import open_model
from ml.rules.builtin import BUILT_IN, built_in
from ml.rules.checks import check_rules
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.rules.preview import LabelImpact, preview_model
from ml.tasks import measurement_columns
from scripts.starter_data import open_ptb_xl
from tests.service.processes import Server, until

RECORDS = 2000
REQUESTS = 5
ON_MEASUREMENTS = """
LBBB or RBBB -> qrs_ms >= 120
SB -> heart_rate_bpm < 60
IAVB -> pr_ms > 200
LAD -> qrs_axis_deg <= -30
"""


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print()


def time_decoding(decoder: Decoder, records: Floats) -> list[object]:
    """At thresholds of one half, with explanations."""
    thresholds, times_ms, unfinished = np.full(records.shape[1], 0.5), [], 0
    for probabilities in records:
        start = time.thread_time()
        unfinished += not decoder.decode(probabilities, thresholds, {}).optimal
        times_ms.append(1000 * (time.thread_time() - start))
    return [*(f"{ms:.3f} ms" for ms in np.percentile(times_ms, [50, 99])), unfinished]


def decoding() -> None:
    rng, rows = np.random.default_rng(0), []
    labels = open_model().labels
    for name in BUILT_IN:
        decoder = Decoder(built_in(name), labels)
        uniform = rng.random((RECORDS, len(labels)))
        obedient = np.where(decoder.decode_many(uniform, np.full(len(labels), 0.5), {}), 0.9, 0.1)
        rows.append([f"`{name}`", "nothing clashes", *time_decoding(decoder, obedient)])
        rows.append([f"`{name}`", "uniform: half over threshold", *time_decoding(decoder, uniform)])

    labels = tuple(f"L{n}" for n in range(80))
    exclusions = [f"{a} -> not {b}" for a, b in rng.permutation(list(combinations(labels, 2)))[:2000]]
    general = ["{} and {} -> {} or {}".format(*rng.choice(labels, 4, replace=False)) for _ in range(1000)]
    records = (
        rng.random((RECORDS, 80)) / 2 + rng.permuted(np.tile(np.arange(80) < 20, (RECORDS, 1)), axis=1) / 2
    )
    for title, lines in {
        "2,000 exclusions": exclusions,
        "1,000 exclusions, 1,000 `A and B -> C or D`": exclusions[:1000] + general,
    }.items():
        check_rules(rule_set := parse("\n".join(lines)), labels)
        rows.append([title, "20 of 80 over threshold", *time_decoding(Decoder(rule_set, labels), records)])
    print_table(["Rules", "Probabilities", "Median", "99th percentile", "Past the deadline"], rows)


def preview(folder: Path) -> None:
    """Through a real server. Each request previews both the `snomed` labels and the starter."""
    drafts = {f"`{name}`": built_in(name).text for name in BUILT_IN}
    drafts["`cardiology` and four rules on measurements"] = drafts["`cardiology`"] + ON_MEASUREMENTS
    rows, answers = [], {}
    with (
        TemporaryDirectory() as scratch,
        redirect_stdout(sys.stderr),
        Server(Path(scratch), ECGDX_IMPORT_ROOTS=str(folder)) as server,
    ):
        post = server.client.post
        dataset = post("/v1/datasets", json={"name": "ptb-xl", "task": "ecg"}).json()["id"]
        job = post(f"/v1/datasets/{dataset}/folders", json={"path": str(folder / "records100")}).json()["id"]
        until(lambda: time.sleep(2) or server.job(job)["finished_at"], timeout_s=3600)
        table = {"file": ("labels.csv", (folder / "labels.csv").read_bytes())}
        post(
            f"/v1/datasets/{dataset}/label-sets", files=table, data={"label_column": "snomed"}
        ).raise_for_status()
        for title, text in drafts.items():
            body = {"text": text, "dataset": dataset}
            responses = [post("/v1/rule-sets/preview", json=body).raise_for_status() for _ in range(REQUESTS)]
            answers[title] = found = responses[0].json()["label_set"]
            count, records = found["contradicted"], found["records"]
            slowest_s = max(response.elapsed.total_seconds() for response in responses)
            rows.append([title, f"{count:,} of {records:,} ({count / records:.1%})", f"{slowest_s:.2f} s"])
    print_table(["Draft", "Records contradicted", f"Slowest of {REQUESTS} requests"], rows)
    rules = sorted(answers["`dost-2023`"]["rules"], key=lambda rule: -rule["contradicted"])
    formulas = {rule.name: rule.formula for rule in built_in("dost-2023").rules}
    rows = [[f"`{r['rule']}`", f"`{formulas[r['rule']]}`", f"{r['contradicted']:,}"] for r in rules[:8]]
    print_table(["Rule", "Formula", "Records"], rows)


def copy_fold_10(folder: Path, out: Path) -> Path:
    (out / "records100").mkdir(parents=True)
    with Path(shutil.copy(folder / "labels.csv", out)).open(newline="") as table:
        names = {row["record"] for row in csv.DictReader(table) if row["fold"] == "10"}
    for path in (folder / "records100").rglob("*.*"):
        if path.stem in names:
            shutil.copy(path, out / "records100")
    return out


def effect(folder: Path) -> None:
    """The starter's thresholded labels on fold 10, beside what each built-in set decodes them to."""
    model, no_rules = open_model(), parse("")
    with TemporaryDirectory() as scratch:
        dataset, label_set = open_ptb_xl(copy_fold_10(folder, Path(scratch, "fold")), Path(scratch))
        rows = [row for row, split in enumerate(label_set.splits) if split == "test"]
        records = dataset.named([label_set.records[row] for row in rows])
        results = diagnose_records(dataset, records, model, no_rules, None, lambda fraction: None)
        fit = {
            row: result for row, result in zip(rows, results, strict=True) if not isinstance(result, Notice)
        }
    fold = Validation(
        np.array([[result.probabilities[label] for label in model.labels] for result in fit.values()]),
        label_set.states[np.ix_(list(fit), [label_set.labels.index(label) for label in model.labels])],
        measurement_columns([result.measurements for result in fit.values()]),
    )
    impacts = {name: preview_model(model.card, fold, no_rules, built_in(name)) for name in BUILT_IN}
    changed = " and ".join(f"{impact.changed:,} under `{name}`" for name, impact in impacts.items())
    print(f"Of {len(fit):,} recordings, decoding changes the findings of {changed}.\n")

    def scores(row: LabelImpact, when: str) -> str:
        values = (getattr(row, when).sensitivity, getattr(row, when).precision)
        return " / ".join("-" if value is None else f"{value:.3f}" for value in values)

    def change(row: LabelImpact) -> str:
        return f"{scores(row, 'after')} (−{row.removed})" if row.removed else "same"

    print_table(
        ["Label", "Positives", "No rules", *(f"`{name}`" for name in impacts)],
        (
            [rows[0].label, rows[0].positives, scores(rows[0], "before"), *map(change, rows)]
            for rows in zip(*(impact.labels for impact in impacts.values()), strict=True)
        ),
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["decoding"]:
            decoding()
        case ["preview", folder]:
            preview(Path(folder).resolve())
        case ["effect", folder]:
            effect(Path(folder))
        case _:
            sys.exit(__doc__)
