"""The array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Inputs = NDArray[Any]
"""What a network is given, in whichever type its task keeps it."""

States = NDArray[np.int8]
"""`[records, labels]`, each PRESENT, ABSENT or NOT_ASSESSED."""

PRESENT = 1
ABSENT = 0
NOT_ASSESSED = -1


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    if not np.count_nonzero(flags):
        return []
    padded = np.concatenate([[False], flags, [False]])
    changes = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))
