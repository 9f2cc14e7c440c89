"""Recordings from the files that recorders and researchers write.

Each format's module takes raw channels out of a file, and `assembly` makes a Recording of them.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ml.ecg.readers import arrays, dicom, edf, recorders, table, wfdb
from ml.ecg.readers.assembly import assemble
from ml.ecg.readers.contents import Contents, corrupt
from ml.ecg.readers.formats import find, recognise
from ml.ecg.recording import Recording
from ml.errors import InputError
from ml.tasks import Hints

__all__ = ["FORMATS", "find", "from_array", "read"]

_SINGLE_FILE_READERS: dict[str, Callable[[bytes], Contents]] = {
    "dicom": dicom.read,
    "muse": recorders.read_muse,
    "philips": recorders.read_philips,
    "aecg": recorders.read_aecg,
    "scp": recorders.read_scp,
    "edf": edf.read,
    "csv": table.read,
    "xlsx": table.read,
    "numpy": arrays.read_numpy,
    "json": arrays.read_json,
}
FORMATS = ("wfdb", *_SINGLE_FILE_READERS)


@np.errstate(all="ignore")  # A damaged gain overflows, and is refused for the values that it gives.
def read(name: str, files: Mapping[str, bytes], hints: Hints) -> Recording:
    """Read the recording that `find` named. Nothing outside `files` is opened."""
    content = files[name]
    format = recognise(name, content)
    try:
        contents = wfdb.read(name, files) if format == "wfdb" else _SINGLE_FILE_READERS[format](content)
    except InputError, ImportError:
        raise
    except Exception:
        # Libraries raise anything at a damaged file, and their messages quote it, names and all.
        raise corrupt(f"The {format} file is damaged or cut short.") from None
    return assemble(contents, format, hints)


@np.errstate(all="ignore")
def from_array(array: object, hints: Hints, leads: Sequence[str] | None = None) -> Recording:
    """A recording from `[leads, samples]`, `[samples, leads]`, a data frame or a mapping by lead name.

    `hints` give the rate and unit. Without names, the leads must be the standard twelve in order.
    """
    return assemble(arrays.read_value(array, leads), "array", hints)
