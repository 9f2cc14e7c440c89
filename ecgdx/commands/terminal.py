"""Output for people. Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from ml.evaluation.titles import TITLES

# Without markup, a label or file named like `[red]` stays text.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def print_file(text: str) -> None:
    """In UTF-8 whatever the locale, since it is usually redirected."""
    sys.stdout.buffer.write(text.encode())


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    with Progress(
        console=err, transient=True, redirect_stdout=False, disable=not err.is_terminal
    ) as progress:
        bar = progress.add_task(title, total=1)
        yield lambda fraction: progress.update(bar, completed=fraction)


def figure(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"


def print_metrics(report: Mapping[str, Any]) -> None:
    columns = {
        "positives": "positives",
        "AUC": "auc",
        "AP": "average_precision",
        "sensitivity": "sensitivity",
        "precision": "precision",
        "F1": "f1",
    }
    table = Table("label", *columns, box=None)
    for label, row in report["labels"].items():
        table.add_row(label, *(figure(row[key]) for key in columns.values()))
    out.print(table)
    out.print(f"Split {report['split']}, {report['records']} recordings, with 95% intervals:")
    for name, interval in report["intervals"].items():
        bounds = f" ({' to '.join(map(figure, interval))})" if interval else ""
        out.print(f"  {TITLES[name]} {figure(report[name])}{bounds}")
    out.print(f"  Calibration error {figure(report['calibration_error'])}")
    for name, group in report["groups"].items():
        own, everyone = figure(group["macro_auc"]), figure(group["everyone"]["macro_auc"])
        out.print(f"  {name}, {group['records']} recordings: macro AUC {own}, everyone's {everyone}")
    out.print(
        f"Broken rules per recording: {report['violations_before_decoding']:.3f} before decoding, "
        f"{report['violations_after_decoding']:.3f} after."
    )
    if report["refused"]:
        out.print(
            "Refused, and not scored: " + ", ".join(f"{n} {code}" for code, n in report["refused"].items())
        )
    if report["labels_the_model_lacks"]:
        out.print("Not scored, since the model lacks them: " + ", ".join(report["labels_the_model_lacks"]))
    if report["seen_in_training"]:
        out.print(
            f"The model or its parent was fitted on {report['seen_in_training']} of these, which flatters it."
        )
