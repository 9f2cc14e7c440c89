"""Reading and diagnosing in the caller's own process, with no server."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from os import PathLike, process_cpu_count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from ml.batching import MAX_PROCESSES
from ml.ecg.recording import Recording
from ml.errors import InputError, Notice
from ml.files import read_path
from ml.tasks import Hints, Sex, get_task

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis

Source = str | PathLike[str] | Recording | ArrayLike


class Stated(TypedDict, total=False):
    """What a file or array does not say itself. Age and sex override a file's."""

    sampling_rate_hz: float | None
    unit: str | None
    age_years: float | None
    sex: Sex | None


def as_hints(stated: Stated) -> Hints:
    """As they come out of a table: numbers may be text, sex a letter, and NaN means not known."""
    from ml.ecg.readers.patients import MAX_AGE_YEARS, parse_sex
    from ml.tables import parse_number

    known: dict[str, Any] = {
        name: value for name, value in stated.items() if value is not None and value == value
    }
    for name, most in (("age_years", MAX_AGE_YEARS), ("sampling_rate_hz", math.inf)):
        if name in known:
            number = known[name] = parse_number(str(known[name]))
            if number is None or not 0 <= number <= most:
                raise InputError("invalid_request", f"{name} must be a number from 0 to {most}.")
    if "sex" in known:
        known["sex"] = parse_sex(known["sex"])
        if not known["sex"]:
            raise InputError("invalid_request", "sex must be female, male, F or M.")
    return Hints(**known)


def read(source: Source, *, leads: Sequence[str] | None = None, **stated: Unpack[Stated]) -> Recording:
    """Read a file, or an array of leads by samples or samples by leads, which `leads` may name."""
    from ml.ecg.readers import from_array

    hints = as_hints(stated)
    if leads is not None and isinstance(source, str | PathLike | Recording):
        raise InputError("unknown_leads", "`leads` names the rows of an array. A file names its own.")
    if isinstance(source, Recording):
        age_years = source.age_years if hints.age_years is None else hints.age_years
        return replace(source, age_years=age_years, sex=hints.sex or source.sex)
    if isinstance(source, str | PathLike):
        recording: Recording = read_path(get_task("ecg"), Path(source), hints)
        return recording
    return from_array(source, hints, leads)


def inspect(source: Source, **stated: Unpack[Stated]) -> dict[str, Any]:
    """Its description, measurements, alerts and warnings. Why it is unfit, if it is, is the first warning."""
    recording = read(source, **stated)
    examination = get_task("ecg").examine(recording)
    warnings = filter(None, (examination.refusal, *examination.warnings))
    return {
        "recording": recording.describe(),
        "fit_to_diagnose": examination.refusal is None,
        "warnings": [asdict(warning) for warning in warnings],
        "alerts": [asdict(alert) for alert in examination.alerts],
        "measurements": dict(examination.measurements),
    }


class LocalModel:
    """A model and the rules that its diagnoses obey. Threads may share it."""

    def __init__(
        self, source: str | PathLike[str], rules: str | PathLike[str] | None, threads: int = 1
    ) -> None:
        from ml.inference.model import open_model
        from ml.rules.builtin import load_rules

        self.model = open_model(source, threads)
        self.card, self.task = self.model.card, self.model.task
        self.rule_set_name, self.rule_set = load_rules(
            str(rules or self.task.default_rules), self.card.labels
        )

    def diagnose(
        self,
        source: Source,
        *,
        leads: Sequence[str] | None = None,
        reference: str | None = None,
        **stated: Unpack[Stated],
    ) -> Diagnosis:
        """Takes a file, or for an ECG what `read` takes or returns. Raises InputError if it is unfit."""
        from ml.inference.diagnosis import diagnose

        if isinstance(source, str | PathLike) and leads is None:
            sample = read_path(self.task, Path(source), as_hints(stated))
        else:
            self.model.check_task("ecg")
            sample = read(source, leads=leads, **stated)
        return diagnose(
            sample,
            self.model,
            self.rule_set,
            self.rule_set_name,
            None if reference is None else str(reference),
        )

    def diagnose_files(
        self, paths: str | PathLike[str] | Iterable[str | PathLike[str]], **stated: Unpack[Stated]
    ) -> Iterator[tuple[Path, Diagnosis | Notice]]:
        """Each recording in these files and folders, with its diagnosis or why it was refused.

        More than a few seconds of work are shared among the cores.
        """
        from ml.datasets.folders import find_paths
        from ml.inference.batch import diagnose_paths

        given = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
        found, unreadable = find_paths(self.task, given)
        results = diagnose_paths(found, as_hints(stated), self.model, self.rule_set, self.rule_set_name)
        named = set(given)
        for path, result in zip(found, results, strict=True):
            # A folder of recordings may also hold a label table or a note.
            if path in named or not (isinstance(result, Notice) and result.code == "not_a_recording"):
                yield path, result
        yield from unreadable


def load_model(
    source: str | PathLike[str] = "starter", *, rules: str | PathLike[str] | None = None
) -> LocalModel:
    """`source` is `starter` or a bundle's folder. `rules` is a built-in set, a rule file or `none`."""
    # One thread, since a forked process hangs when it frees a session whose other threads it does not have.
    return LocalModel(source, rules)


def load_on_all_cores(source: str, rules: str | None) -> LocalModel:
    """For the command line, which never forks."""
    return LocalModel(source, rules, threads=min(process_cpu_count() or 1, MAX_PROCESSES))
