"""Which stretches of a recording drove each finding, from the network's class activation maps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ml.arrays import Floats, runs
from ml.ecg.recording import Recording
from ml.tasks import Span

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis
    from ml.inference.model import Model

_MARGIN_S = 0.2
"""A position sees more than its own moment, and often peaks just after the complex that it responds to."""


@dataclass(frozen=True)
class Evidence:
    label: str
    spans_s: list[Span]
    """Where the finding holds."""
    drivers_s: list[Span]
    """Where, within those, the network saw most of it. Empty for a finding that a rule added."""


def find_evidence(diagnosis: Diagnosis, recording: Recording, model: Model) -> list[Evidence]:
    settings = model.card.preprocessing
    windows = model.task.preprocess(recording, settings)[::2]  # the others lie across the segments' joins
    segments_s = model.task.spans_s(recording, len(windows), settings) or ()
    length_s = recording.duration_s if len(windows) == 1 else settings["segment_s"]
    evidence = [Evidence(finding.label, finding.spans_s or [], []) for finding in diagnosis.findings]
    added = {change.label for change in diagnosis.overruled}
    if not settings["strip"]:
        return evidence
    for window, (start_s, end_s) in zip(windows, segments_s, strict=True):
        activation = model.activation(window[None])[0]
        for one in evidence:
            if one.label not in added and any(start <= start_s < end for start, end in one.spans_s):
                # The last window ends with the recording, and so may begin before its segment.
                found_s = strongest(activation[model.labels.index(one.label)], (end_s - length_s, end_s))
                one.drivers_s.extend((max(start, start_s), end) for start, end in found_s if end > start_s)
    return evidence


def strongest(activation: Floats, window_s: Span) -> list[Span]:
    """Where `[positions]`, spread evenly over the window, is nearer to its peak than to its mean."""
    edges_s = np.linspace(*window_s, len(activation) + 1).round(2).tolist()
    high = activation > (activation.mean() + activation.max()) / 2
    margin = round(_MARGIN_S * len(activation) / (window_s[1] - window_s[0]))
    widened = np.convolve(high, np.ones(2 * margin + 1), "same") > 0
    return [(edges_s[first], edges_s[after]) for first, after in runs(widened)]
