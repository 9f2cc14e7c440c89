"""`ecgdx inspect` and `ecgdx diagnose`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit

from ecgdx.commands.groups import grouped
from ecgdx.commands.options import Json, ModelSource, RulesSource, SamplingRate, StatedFacts, Unit
from ecgdx.commands.reports import Reports
from ecgdx.commands.terminal import out, print_json
from ecgdx.local import inspect as inspect_recording
from ecgdx.local import load_on_all_cores
from ml.ecg.report.wording import DISCLAIMER, NO_FINDINGS
from ml.errors import InputError, Notice

Files = Annotated[
    list[Path], Argument(help="Recordings or pictures, or folders of them. For WFDB, the .hea.")
]


def inspect(
    file: Annotated[Path, Argument(help="A recording. For WFDB, its .hea.")],
    sampling_rate_hz: SamplingRate = None,
    unit: Unit = None,
    json: Json = False,
) -> None:
    """Show how a file is read and measured, even one that is unfit to diagnose."""
    try:
        fields = inspect_recording(file, sampling_rate_hz=sampling_rate_hz, unit=unit)
    except InputError as error:
        if json:
            print_json({"file": str(file), "error": error.message, "code": error.code})
        raise
    if json:
        return print_json({"file": str(file), **fields})
    _print_result(file, fields)
    amplitudes = fields["recording"]["ptp_mv"].items()
    out.print(
        "  Peak to peak, mV: " + ", ".join(f"{lead} {mv:.2f}" for lead, mv in amplitudes if mv is not None)
    )
    return None


@grouped
def diagnose(
    files: Files,
    stated: StatedFacts,
    reports: Reports,
    model: ModelSource = "starter",
    rules: RulesSource = None,
    json: Json = False,
) -> None:
    """Diagnose recordings. A refused file does not stop the rest, and makes the exit status 1."""
    loaded = load_on_all_cores(model, rules)
    reports.check(files)
    if reports.format and loaded.card.task != "ecg":
        raise BadParameter("Only an ECG has a report.", param_hint="--report")

    def results() -> Iterator[tuple[Path, Mapping[str, Any]]]:
        from ml.inference.diagnosis import result_fields

        for path, result in loaded.diagnose_files(files, **stated):
            if isinstance(result, Notice):
                yield path, result_fields(result)
            else:
                result = replace(result, reference=reports.reference)
                yield path, result_fields(result) | reports.write(result, path, files, stated)

    print_results(results(), json)


def print_results(results: Iterable[tuple[Path, Mapping[str, Any]]], json: bool) -> None:
    refused, answered = False, False
    for path, fields in results:
        refused, answered = refused or "error" in fields, True
        if json:
            print_json({"file": str(path), **fields})
        else:
            _print_result(path, fields)
    if not answered:
        raise InputError("not_a_recording", "None of the files there is a recording.")
    if not json:
        out.print(DISCLAIMER, style="dim")
    raise Exit(int(refused))


def _print_result(path: Path, fields: Mapping[str, Any]) -> None:
    out.print(str(path), style="bold")
    if "error" in fields:
        out.print(f"  Refused: {fields['error']}", style="red")
        return
    for alert in fields["alerts"]:
        out.print(f"  ALERT: {alert['message']}", style="bold red")
    for finding in fields.get("findings", ()):
        spans = ", ".join(f"{start:g}-{end:g} s" for start, end in finding["spans_s"] or ())
        out.print(f"  {finding['probability']:.2f}  {finding['name']} ({finding['label']})  {spans}")
    if fields.get("findings") == []:
        out.print(f"  {NO_FINDINGS}")
    for change in fields.get("overruled", ()):
        out.print(f"  Overruled: {change['explanation']}")
    for warning in fields["warnings"]:
        out.print(f"  Warning: {warning['message']}", style="yellow")
    for part in (fields["measurements"], fields["recording"]):
        values = [
            f"{name} {'-' if value is None else value}"
            for name, value in part.items()
            if not isinstance(value, dict)
        ]
        if values:
            out.print("  " + ", ".join(values))
    if fields.get("not_assessed"):
        out.print("  Not assessed: " + "; ".join(fields["not_assessed"]))
    if "model" in fields:
        out.print(f"  Model {fields['model']}, rules {fields['rule_set']}", style="dim")
    if "report" in fields:
        out.print(f"  Wrote {fields['report']}")
