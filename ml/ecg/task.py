"""The torch-free half of the `ecg` task type."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.ecg import preprocessing, safety, segments
from ml.ecg.presets import PRESETS, read_preset
from ml.ecg.recording import INDEPENDENT_ROWS, LEADS, Recording
from ml.errors import InputError, Notice
from ml.tasks import Draft, Examination, Hints, Options, Review, Span, Task


class EcgTask(Task[Recording]):
    """The readers and the examination are imported on use, since training from arrays needs neither."""

    name = "ecg"
    takes = "ECG recordings"
    learner = "ml.ecg.learner:EcgLearner"
    starter: str | None = "starter"
    default_rules = "cardiology"
    preprocessing: Mapping[str, Any] = preprocessing.DEFAULT_SETTINGS

    def configure(self, options: Options, inherited: bool) -> Mapping[str, Any]:
        kinds = {member["kind"] for member in PRESETS[read_preset(options)].members}
        return {**self.preprocessing, "strip": "strip" in kinds}

    def recognises(self, name: str, content: bytes) -> bool:
        from ml.ecg.readers.formats import recognise

        try:
            return recognise(name, content) not in ("csv", "json", "xlsx") or name.lower().endswith(".csv")
        except InputError as error:
            return error.code == "missing_file"

    def find(self, names: Collection[str]) -> list[str]:
        from ml.ecg.readers import find

        return find(names)

    def read(self, name: str, files: Mapping[str, bytes], hints: Hints) -> Recording:
        from ml.ecg.readers import read

        return read(name, files, hints)

    def can_preprocess(self, sample: Recording) -> bool:
        from ml.ecg.refusals import unworkable

        return unworkable(sample) is None

    def examine(self, sample: Recording) -> Examination:
        from ml.ecg.examination import examine

        return examine(sample)

    def encode(self, sample: Recording) -> bytes:
        """One line of JSON, then the twelve leads, one after another, as little-endian float32."""
        header = {
            name: getattr(sample, name) for name in ("rate_hz", "format", "start_s", "age_years", "sex")
        }
        header["warnings"] = [asdict(warning) for warning in sample.warnings]
        return json.dumps(header).encode() + b"\n" + sample.signal_mv.astype("<f4", copy=False).tobytes()

    def decode(self, payload: bytes) -> Recording:
        end = payload.index(b"\n")
        header = json.loads(payload[:end])
        header["warnings"] = tuple(Notice(**warning) for warning in header["warnings"])
        signal_mv = np.frombuffer(payload, "<f4", offset=end + 1).reshape(len(LEADS), -1)
        return Recording(signal_mv.copy(), **header)

    def digest(self, sample: Recording) -> str:
        """Of the independent leads in whole microvolts, so that a copy in another format or unit matches."""
        leads_mv = sample.signal_mv[INDEPENDENT_ROWS].astype(np.float64)
        leads_mv[np.isnan(leads_mv[:, 0])] = 0
        # Recorders' steps often fall on half microvolts, so round a little off that point.
        microvolts = np.floor((leads_mv - leads_mv[:, :1]) * 1000 + 0.4321)
        return hashlib.sha256(microvolts.astype("<f4").tobytes()).hexdigest()

    def preprocess(self, sample: Recording, settings: Mapping[str, Any]) -> Floats:
        return preprocessing.preprocess(sample, settings)

    def combine(self, logits: Floats, labels: Sequence[str]) -> Floats:
        return segments.combine(logits, labels)

    def spans_s(self, sample: Recording, segments: int, settings: Mapping[str, Any]) -> Sequence[Span]:
        edges_s = [index * settings["segment_s"] for index in range(segments)] + [sample.duration_s]
        return list(pairwise(round(sample.start_s + edge_s, 2) for edge_s in edges_s))

    def review(self, sample: Recording, draft: Draft) -> Review:
        return safety.review(sample, draft)
