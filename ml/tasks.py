"""Task types: what the rest of the product needs to know about one kind of input.

This is a task's torch-free half. The other half, its network and augmentation, is a
`ml.training.learner.Learner`. Both are imported on first use.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal, Protocol, cast

import numpy as np

from ml.arrays import Floats, Inputs
from ml.errors import InputError, Notice
from ml.labels.label_set import Split

Sex = Literal["female", "male"]
Measurements = Mapping[str, float | None]
Span = tuple[float, float]
Options = Mapping[str, str | float]
Difficult = Literal["present", "absent", "not_assessed"]
MEASUREMENTS = ("heart_rate_bpm", "pr_ms", "qrs_ms", "qt_ms", "qtc_ms", "qrs_axis_deg")

TASKS = {"ecg": "ml.ecg.task:EcgTask", "voc": "ml.images.task:VocTask", "coco": "ml.images.task:CocoTask"}


@dataclass(frozen=True)
class Hints:
    """What the user states about a file. Rate and unit fill in for a file that lacks them."""

    sampling_rate_hz: float | None = None
    unit: str | None = None
    age_years: float | None = None
    sex: Sex | None = None
    difficult: Difficult = "present"
    """What becomes of a label that annotations mark as difficult."""


@dataclass(frozen=True, slots=True)
class Annotation:
    """What files beside a sample say of it. The fields are those of its record."""

    coded_labels: tuple[str, ...]
    not_assessed: tuple[str, ...] = ()
    split: Split | None = None


@dataclass
class Annotations:
    records: dict[str, Annotation] = field(default_factory=dict)
    opened: set[str] = field(default_factory=set)
    refused: list[tuple[str, Notice]] = field(default_factory=list)


@dataclass(frozen=True)
class Examination:
    """What is known of a sample before any model sees it."""

    measurements: Measurements = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    alerts: tuple[Notice, ...] = ()
    refusal: Notice | None = None
    """Why the sample is unfit to diagnose or to train on, if it is."""


class Sample(Protocol):
    """One input in memory, such as a Recording."""

    @property
    def age_years(self) -> float | None: ...
    @property
    def sex(self) -> Sex | None: ...
    @property
    def coded_labels(self) -> tuple[str, ...] | None: ...
    @property
    def patient_id(self) -> str | None: ...
    @property
    def acquired_at(self) -> datetime | None: ...
    @property
    def size_bytes(self) -> int: ...
    def describe(self) -> dict[str, object]: ...


@dataclass(frozen=True)
class Draft:
    """A diagnosis that obeys the rules, before its task has judged whether it is safe to give."""

    examination: Examination
    labels: Collection[str]
    """The labels that the model learned from at least one example."""
    over_threshold: Sequence[Collection[str]]
    """In each segment, what the model itself saw."""
    found: Sequence[Collection[str]]
    """The findings in each segment. A rule may have added some."""
    spans_s: Sequence[Span] | None


@dataclass(frozen=True)
class Review:
    """A task's judgement of a draft, with everything that the diagnosis reports beside its findings."""

    measurements: Measurements = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    alerts: tuple[Notice, ...] = ()
    not_assessed: tuple[str, ...] = ()
    withheld: Mapping[str, str] = field(default_factory=dict)
    """Labels that must not be findings, each with the reason."""
    unknown: Collection[str] = ()
    """Those of them that may well be present, so that the rules must not take them for absent."""


class Task[S: Sample](Protocol):
    name: str
    takes: str
    """Its inputs, in words. Tasks that take the same can use each other's models."""
    learner: str
    """Where the task's other half is, as `module:class`."""
    starter: str | None
    """The name of the model that ships for this task, if one does."""
    default_rules: str
    preprocessing: Mapping[str, Any]
    """The settings that a new model gets. A trained one carries its own."""
    vocabulary: str | None = None
    """The vocabulary of its labels, unless that is to be detected."""
    extra: tuple[str, str] | None = None
    """The extra that its learner needs beyond `train`, and a module of that extra."""
    path_options: tuple[str, ...] = ()
    """Its options that name a file, which a server must confine."""

    def configure(self, options: Options, inherited: bool) -> Mapping[str, Any]:
        """Check a run's options, and return a new model's preprocessing. `inherited`: it has a parent."""

    def recognises(self, name: str, content: bytes) -> bool:
        """Whether a file that another task could not read is plainly one of this task's."""

    def annotate(
        self, records: Collection[str], paths: Collection[str], files: Mapping[str, bytes], hints: Hints
    ) -> Annotations:
        """Labels and splits for the records with these names, from any annotation files among `paths`."""
        return Annotations()

    def find(self, names: Collection[str]) -> list[str]:
        """Of these relative POSIX paths, the ones that each stand for one sample."""

    def read(self, name: str, files: Mapping[str, bytes], hints: Hints) -> S:
        """Read the sample that `find` named. `files` is all that may be opened."""

    def can_preprocess(self, sample: S) -> bool:
        """A quick check. What fails it, `examine` refuses."""
        return True

    def examine(self, sample: S) -> Examination: ...

    def encode(self, sample: S) -> bytes:
        """The sample as a shard stores it, with nothing that identifies a patient."""

    def decode(self, payload: bytes) -> S: ...

    def digest(self, sample: S) -> str:
        """A hash of the signal alone, by which copies are found."""

    def preprocess(self, sample: S, settings: Mapping[str, Any]) -> Inputs:
        """`[windows, ...]`: the parts of a sample that a network is trained on and asked about."""

    def combine(self, logits: Floats, labels: Sequence[str]) -> Floats:
        """From `[windows, labels]` to `[segments, labels]`. The rules judge each segment by itself."""

    def spans_s(self, sample: S, segments: int, settings: Mapping[str, Any]) -> Sequence[Span] | None:
        """Each segment's stretch of time, if the sample has a time axis."""

    def review(self, sample: S, draft: Draft) -> Review: ...


@cache
def get_task(name: str) -> Task[Any]:
    if name not in TASKS:
        raise InputError("unknown_task", f"There is no task {name!r}. Choose from: {', '.join(TASKS)}.")
    return cast(Task[Any], resolve_name(TASKS[name])())


def tasks_taking(takes: str) -> list[str]:
    return [name for name in TASKS if get_task(name).takes == takes]


def check_same_input(model: str, model_task: str, data_task: str) -> None:
    takes, given = get_task(model_task).takes, get_task(data_task).takes
    if takes != given:
        raise InputError("wrong_task", f"The model {model} is for {takes}, and these are {given}.")


def has_extra(task: Task[Any]) -> bool:
    return task.extra is None or find_spec(task.extra[1]) is not None


def require_extra(task: Task[Any]) -> None:
    if task.extra and not has_extra(task):
        raise InputError(
            "training_not_installed",
            f"Training on {task.takes} needs the `{task.extra[0]}` extra. "
            f"In a clone of ecgdx, run: pip install '.[{task.extra[0]}]'",
        )


def measurement_columns(rows: Sequence[Measurements]) -> dict[str, Floats]:
    """`[records]` for each measurement, NaN where it could not be made."""
    return {name: np.array([row.get(name) for row in rows], float) for name in MEASUREMENTS}
