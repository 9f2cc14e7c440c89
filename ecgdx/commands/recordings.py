"""`ecgdx inspect` and `ecgdx diagnose`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from ecgdx.commands.options import Age, Json, ModelSource, RulesSource, SamplingRate, SexOption, Unit
from ecgdx.commands.terminal import out, print_json
from ecgdx.local import inspect as inspect_recording
from ecgdx.local import load_model, read
from ml.errors import InputError

DISCLAIMER = "For research and decision support. Not a certified medical device."


def inspect(
    file: Annotated[Path, Argument(help="A recording. For WFDB, its .hea.")],
    sampling_rate_hz: SamplingRate = None,
    unit: Unit = None,
    json: Json = False,
) -> None:
    """Show how a file is read and measured, even one that is unfit to diagnose."""
    try:
        fields = inspect_recording(read(file, sampling_rate_hz=sampling_rate_hz, unit=unit))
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


def diagnose(
    files: Annotated[
        list[Path], Argument(help="Recordings or pictures, or folders of them. For WFDB, the .hea.")
    ],
    model: ModelSource = "starter",
    rules: RulesSource = None,
    sampling_rate_hz: SamplingRate = None,
    unit: Unit = None,
    age_years: Age = None,
    sex: SexOption = None,
    json: Json = False,
) -> None:
    """Diagnose recordings. A refused file does not stop the rest, and makes the exit status 1."""
    from ml.inference.diagnosis import result_fields

    loaded = load_model(model, rules=rules)
    refused, answered = False, False
    for path, result in loaded.diagnose_files(
        files, sampling_rate_hz=sampling_rate_hz, unit=unit, age_years=age_years, sex=sex
    ):
        fields = result_fields(result)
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
        out.print("  No findings, which does not mean normal.")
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
