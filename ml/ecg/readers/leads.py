"""Which lead a channel is, and the identities that tie the six limb leads together."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from ml.arrays import Floats
from ml.ecg.conditioning import condition, samples
from ml.ecg.recording import LEADS, LIMB_FROM_I_II
from ml.errors import InputError

_SPELLINGS = (
    {lead.lower(): lead for lead in LEADS}
    | {f"c{number}": f"V{number}" for number in range(1, 7)}
    | {f"d{name}": lead for number, lead in enumerate(LEADS[:3], 1) for name in (number, lead.lower())}
)
_NUMBERED = [[f"{letter}{n}" for n in range(1, len(LEADS) + 1)] for letter in "VCD"]
_DOUBTFUL = re.compile(r"[CD]\d", re.IGNORECASE)
_FILLER = re.compile(r"mdc|ecg|ekg|lead|ableitung|einthoven|goldberger|wilson|[\W_]")


@lru_cache(maxsize=256)
def lead_named(name: str) -> str | None:
    """The standard lead that `avr`, `Lead II` or `MDC_ECG_LEAD_V1` stands for. None for other channels."""
    name = name.lower()
    if re.search(r"(^|[\s_-])[-−]\s*avr|avr\W*neg", name):
        return None  # Cabrera's inverted aVR. The upright one is computed from I and II.
    return _SPELLINGS.get(_FILLER.sub("", name))


def leads_in(text: str) -> list[str]:
    """The leads that words of this text name, as in `V1_raw` or `Order: I II V1`."""
    words = re.findall(r"(?i)(?<![^\W_])[-−]avr|[^\W_]+", text)
    return list(filter(None, map(lead_named, words)))


def is_doubtful(name: str | None) -> bool:
    """C3 is V3 in Europe, but an EEG electrode in a file that also has a V3."""
    return _DOUBTFUL.fullmatch(name or "") is not None


def are_numbered(names: Sequence[str | None]) -> bool:
    """R names the columns of any matrix V1, V2... so a V12 shows that V1 is no chest lead."""
    last = [(name or "").upper() for name in names[-len(LEADS) :]]
    return last in _NUMBERED


def duplicate_lead(lead: str) -> InputError:
    return InputError("duplicate_leads", f"Two channels are named {lead}. Give each lead its own name.")


def derive_limb_leads(signal_mv: Floats) -> None:
    """Fill the all-NaN limb leads of `[12, samples]` in place. Any two of the six give the others."""
    missing = np.isnan(signal_mv[:6, 0])
    known = np.flatnonzero(~missing)[:2]
    if missing.any() and len(known) == 2:
        weights = LIMB_FROM_I_II[missing] @ np.linalg.inv(LIMB_FROM_I_II[known])
        signal_mv[:6][missing] = weights @ signal_mv[known]


def obeys_identities(signal_mv: Floats, rate_hz: float) -> bool:
    """Whether rows 2 to 5 are III, aVR, aVL and aVF of rows 0 and 1, apart from wander, hum and rounding."""
    if signal_mv.shape[1] < 2 * rate_hz:  # too short to filter, and to diagnose
        return True
    wave_mv, margin = condition(signal_mv[:6], rate_hz).wave_mv, samples(0.5)
    # Some wander and hum get past the filters, mostly at the ends.
    limb = (wave_mv - uniform_filter1d(wave_mv, samples(0.255)))[:, margin:-margin]
    error = (limb - LIMB_FROM_I_II @ limb[:2]).std(axis=1).max()
    # A flat line's noise obeys nothing, and must be refused as possible asystole rather than for its order.
    return bool(error <= max(0.15 * limb.std(), 0.01))
