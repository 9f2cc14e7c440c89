"""Units of voltage and time, as files and users spell them."""

import re

_MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "nv": 1e-6}
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SYMBOLS = {
    "volt": "v",
    "second": "s",
    "sec": "s",
    "milli": "m",
    "micro": "u",
    "mikro": "u",
    "μ": "u",
    "nano": "n",
}
_WORD = re.compile(f"({'|'.join(_SYMBOLS)})(s$)?")


def millivolts_per(unit: str) -> float | None:
    """The size of `mV`, `µV`, `UV`, `microvolts` and the like, or None if this is no unit of voltage."""
    return _MILLIVOLTS.get(unit.lower()) or _MILLIVOLTS.get(_symbol(unit))


def seconds_per(unit: str) -> float | None:
    return _SECONDS.get(_symbol(unit))


def _symbol(unit: str) -> str:
    return _WORD.sub(lambda word: _SYMBOLS[word[1]], unit.strip().casefold().replace("μs", "us"))
