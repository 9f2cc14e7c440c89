"""Where the beats are and how they are spaced, which convolutions alone read only roughly.

It all comes from a soft measure of beats, and not from the examination's beat detector, for two reasons:
a small change in the signal must change it only a little, and a trained model depends on it, so it must
stay the same while the detector improves.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ml.arrays import Floats

CHANNELS = 3
SURE, DOUBTFUL = 0.45, 0.25
"""Of the usual height of a QRS complex, the shares at which a peak surely is one, and surely is not."""


class Timing(NamedTuple):
    centres: Floats
    """`[beats]`, in fractions of a sample."""
    heights: Floats
    """`[beats]`: the steepness of each QRS complex, where 1 is usual."""
    certainty: Floats
    """`[beats]`, from 0 to 1."""
    median: float
    """The logarithm of the median RR interval over 0.8 s."""
    departure: Floats
    """`[samples]`: how far the logarithm of the present interval is from that. NaN if it is off the strip."""

    def channels(self) -> Floats:
        """`[3, samples]`, of about unit size: the median interval, the departure, and the mean departure."""
        channels = np.zeros((CHANNELS, len(self.departure)), np.float32)
        known = ~np.isnan(self.departure)
        if known.any():
            channels[0] = 2 * self.median
            channels[1, known] = np.tanh(4 * self.departure[known])
            channels[2] = size(float(np.abs(self.departure[known]).mean()))
        return channels

    def intervals(self) -> Floats:
        """How far the logarithm of each RR interval is from their median. Finer than `departure`."""
        log_rr = np.log(np.diff(self.centres[self.certainty > 0.5]).clip(15, 300))
        return np.asarray(log_rr - median(log_rr))


def find_timing(signal_mv: Floats) -> Timing:
    """From `[leads, samples]` at 100 Hz."""
    curvature = np.zeros_like(signal_mv)
    curvature[:, 2:-2] = signal_mv[:, 4:] - 2 * signal_mv[:, 2:-2] + signal_mv[:, :-4]
    by_lead = uniform_filter1d(np.sqrt(np.abs(uniform_filter1d(curvature**2, 7))), 5)
    energy = np.sort(by_lead, axis=0)[2:-1].mean(0)  # without the weakest leads and the strongest
    height = energy / (uniform_filter1d(maximum_filter1d(energy, 150), 300) + 0.005)
    certainty = np.clip((height - DOUBTFUL) / (SURE - DOUBTFUL), 0, 1)
    nearby = maximum_filter1d(energy, 41)

    peaks = np.flatnonzero((energy == nearby) & (certainty > 0))
    around = np.arange(-8, 9)
    tops = np.maximum(energy.take(peaks[:, None] + around, mode="clip") / energy[peaks, None] - 0.5, 0) ** 2
    # The less a sample looks like the top of a QRS complex, the further away it counts as being.
    log_rr = np.log(_rr_samples(300 * (1 - certainty) + 150 * (1 - energy / (nearby + 1e-9))) / 80)
    usual = median(log_rr[~np.isnan(log_rr)])
    return Timing(peaks + tops @ around / tops.sum(1), height[peaks], certainty[peaks], usual, log_rr - usual)


def median(values: Floats) -> float:
    """Zero for no values. `np.median` takes several times as long on so few."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2 if len(values) else 0


def _rr_samples(distance: Floats) -> Floats:
    """At each sample, the time from the beat before to the beat after. NaN if either is off the strip."""
    time = np.arange(len(distance))
    before = np.maximum.accumulate(time - distance)
    after = np.minimum.accumulate((time + distance)[::-1])[::-1]
    inside = (before >= 0) & (before < after) & (after < len(distance) - 1)
    longest: Floats = maximum_filter1d(after - before, 11)
    return np.where(inside, longest.clip(15, 300), np.nan)


def size(departure: float) -> float:
    """A departure on a scale where regular rhythms are near -0.5 and fibrillation near 0.5."""
    return float(np.log(departure + 0.01) / 2 + 1.5)
