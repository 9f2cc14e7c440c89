"""The one type that every reader returns."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ml.errors import Notice
from ml.tasks import Sex

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
INDEPENDENT_LEADS = ("I", "II", "V1", "V2", "V3", "V4", "V5", "V6")
INDEPENDENT_ROWS = [LEADS.index(lead) for lead in INDEPENDENT_LEADS]
LIMB_FROM_I_II = np.array([[1, 0], [0, 1], [-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]], dtype=np.float32)
"""Einthoven's and Goldberger's laws: `[6, 2]`, each limb lead as a sum of I and II."""
SHORTEST_S = 2.5
"""That can be diagnosed."""


@dataclass(frozen=True, eq=False)
class Recording:
    """A twelve-lead ECG at its recorded rate, unfiltered.

    `signal_mv` is `[12, samples]` in the order of LEADS. A lead that the file lacks, and that cannot be
    computed from others, is all NaN; every other sample is finite.
    """

    signal_mv: NDArray[np.float32] = field(repr=False)
    rate_hz: float
    format: str
    warnings: tuple[Notice, ...] = ()
    start_s: float = 0.0
    """Where in the file the signal starts: above zero if a calibration pulse or padding was left out."""
    age_years: float | None = None
    sex: Sex | None = None
    coded_labels: tuple[str, ...] | None = None
    """Diagnosis codes in the file's header, as written. None if the file has no such field."""
    patient_id: str | None = field(default=None, repr=False)
    acquired_at: datetime | None = field(default=None, repr=False)

    @property
    def duration_s(self) -> float:
        return float(self.signal_mv.shape[1] / self.rate_hz)

    @property
    def size_bytes(self) -> int:
        return self.signal_mv.nbytes

    @property
    def missing_leads(self) -> tuple[str, ...]:
        return tuple(compress(LEADS, np.isnan(self.signal_mv[:, 0]).tolist()))

    def describe(self) -> dict[str, object]:
        """The `recording` member of a diagnosis."""
        ptp_mv = np.ptp(self.signal_mv, axis=1).tolist()
        return {
            "format": self.format,
            "sampling_rate_hz": self.rate_hz,
            "duration_s": round(self.duration_s, 4),
            "ptp_mv": {
                lead: None if math.isnan(ptp) else round(ptp, 4)
                for lead, ptp in zip(LEADS, ptp_mv, strict=True)
            },
        }
