"""The one `diagnose()`: examine, predict, decode each segment, then let the task withhold what is unsafe."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import uuid4

import numpy as np
from pydantic_core import to_jsonable_python
from scipy.special import expit

from ml.arrays import Flags, Floats, runs
from ml.errors import InputError, Notice
from ml.inference.model import Model
from ml.inference.windows import Forward, segment_logits
from ml.rules.decoder import Decoded, Decoder, Overruled
from ml.rules.formula import SAFETY, RuleSet
from ml.tasks import Draft, Examination, Review, Sample, Span

NOT_OPTIMAL = Notice(
    "decoding_deadline",
    "The rules took too long to solve. The findings obey them, but may not be the likeliest set that does.",
)


@dataclass(frozen=True)
class Finding:
    label: str
    name: str
    snomed: str | None
    probability: float
    spans_s: list[Span] | None


@dataclass(frozen=True)
class Diagnosis:
    id: str
    created_at: str
    reference: str | None
    findings: list[Finding]
    overruled: list[Overruled]
    alerts: list[Notice]
    warnings: list[Notice]
    not_assessed: list[str]
    probabilities: dict[str, float]
    thresholds: dict[str, float]
    measurements: dict[str, float | None]
    recording: dict[str, Any]
    model: str
    rule_set: str | None


def diagnose(
    sample: Sample, model: Model, rule_set: RuleSet, rule_set_name: str | None, reference: str | None = None
) -> Diagnosis:
    """Raises InputError if the sample is unfit to diagnose."""
    [result] = diagnose_many([sample], model, rule_set, rule_set_name, model.logits)
    if isinstance(result, Notice):
        raise InputError(result.code, result.message)
    return replace(result, reference=reference)


def diagnose_many(
    samples: Sequence[Sample], model: Model, rule_set: RuleSet, rule_set_name: str | None, forward: Forward
) -> Iterator[Diagnosis | Notice]:
    """For each sample its diagnosis, or why it was refused. The network sees them together.

    It needs no interpreter lock, so it runs on another core, or on the GPU, while they are examined.
    """
    task, settings = model.task, model.card.preprocessing
    windows = {
        place: task.preprocess(sample, settings)
        for place, sample in enumerate(samples)
        if task.can_preprocess(sample)
    }
    asked = _helpers(os.getpid()).submit(segment_logits, forward, task, model.labels, [*windows.values()])
    examinations = [task.examine(sample) for sample in samples]
    logits = dict(zip(windows, asked.result(), strict=True))
    decoder = model.decoder(rule_set)
    for place, (sample, examination) in enumerate(zip(samples, examinations, strict=True)):
        yield examination.refusal or _conclude(
            sample, examination, expit(logits[place].astype(np.float64)), model, decoder, rule_set_name
        )


@cache
def _helpers(pid: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked one inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix="network")


def result_fields(result: Diagnosis | Notice) -> dict[str, Any]:
    """A diagnosis or a refusal as JSON values."""
    if isinstance(result, Notice):
        return {"error": result.message, "code": result.code}
    fields: dict[str, Any] = to_jsonable_python(result)
    return fields


def _conclude(
    sample: Sample,
    examination: Examination,
    by_segment: Floats,
    model: Model,
    decoder: Decoder,
    rule_set_name: str | None,
) -> Diagnosis:
    spans_s = model.task.spans_s(sample, len(by_segment), model.card.preprocessing)
    decoded, review = _decode(sample, examination, by_segment, spans_s, model, decoder)
    present = np.array([segment.present for segment in decoded])
    probabilities = dict(zip(model.labels, by_segment.max(0).tolist(), strict=True))
    findings = [
        Finding(
            term.label, term.name, term.snomed, probabilities[term.label], _join(spans_s, present[:, index])
        )
        for index in np.flatnonzero(present.any(0))
        for term in [model.card.terms[index]]
    ]
    return Diagnosis(
        id=uuid4().hex,
        created_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        reference=None,
        findings=sorted(findings, key=lambda finding: -finding.probability),
        overruled=_overruled(decoded, findings, probabilities, review.withheld, model),
        alerts=list(review.alerts),
        warnings=[*review.warnings, *([] if all(segment.optimal for segment in decoded) else [NOT_OPTIMAL])],
        not_assessed=list(review.not_assessed),
        probabilities=probabilities,
        thresholds=dict(model.card.thresholds),
        measurements=dict(review.measurements),
        recording=sample.describe(),
        model=model.name,
        rule_set=rule_set_name,
    )


def _decode(
    sample: Sample,
    examination: Examination,
    by_segment: Floats,
    spans_s: Sequence[Span] | None,
    model: Model,
    decoder: Decoder,
) -> tuple[list[Decoded], Review]:
    """What the review withholds changes what the rules admit, so decode until it withholds no more."""

    def named(flags: Flags) -> set[str]:
        return {model.labels[index] for index in np.flatnonzero(flags)}

    over_threshold = [named(row >= model.thresholds) for row in by_segment]
    not_assessed: dict[str, None] = {}
    withheld: dict[str, str] = {}
    unknown: set[str] = set()
    while True:
        decoded = [
            decoder.decode(
                row, model.thresholds, examination.measurements, withheld.keys() - unknown, unknown
            )
            for row in by_segment
        ]
        found = [named(segment.present) for segment in decoded]
        review = model.task.review(sample, Draft(examination, model.learned, over_threshold, found, spans_s))
        unsafe = {
            label: review.withheld[label] for labels in found for label in labels if label in review.withheld
        }
        # What was withheld stays so, even if the added finding that caused it is no longer needed.
        not_assessed |= dict.fromkeys(review.not_assessed)
        if not unsafe and review.measurements == examination.measurements:
            return decoded, replace(review, withheld=withheld, not_assessed=tuple(not_assessed))
        examination = replace(examination, measurements=review.measurements)
        withheld |= unsafe
        unknown |= unsafe.keys() & review.unknown


def _overruled(
    decoded: Sequence[Decoded],
    findings: Sequence[Finding],
    probabilities: Mapping[str, float],
    withheld: Mapping[str, str],
    model: Model,
) -> list[Overruled]:
    """Where the whole sample's findings differ from its labels over threshold. Spans show the rest."""
    found = {finding.label for finding in findings}
    changes = sorted(
        (change for segment in decoded for change in segment.overruled), key=lambda c: c.probability
    )
    overruled = []
    for label, change in {change.label: change for change in changes}.items():
        if (probabilities[label] >= model.card.thresholds[label]) != (label in found):
            explanation = change.explanation
            if change.rules == (SAFETY,):
                name = model.card.terms[model.labels.index(label)].name
                explanation = f"{name} is withheld because {withheld[label]}."
            overruled.append(replace(change, probability=probabilities[label], explanation=explanation))
    return overruled[::-1]


def _join(spans_s: Sequence[Span] | None, present: Flags) -> list[Span] | None:
    """The spans of the segments where a label is present, with neighbours merged."""
    if spans_s is None:
        return None
    return [(spans_s[first][0], spans_s[after - 1][1]) for first, after in runs(present)]
