"""Arrays of samples: in memory, in NumPy files and in JSON, bare or with their rate, unit and lead names."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.ecg.readers.columns import is_lead, is_time, to_contents
from ml.ecg.readers.contents import MAX_CHANNELS, Contents, check_bytes, check_size, not_a_recording
from ml.ecg.readers.leads import duplicate_lead
from ml.ecg.readers.metadata import read_metadata
from ml.errors import InputError
from ml.tables import decode_text

MAX_JSON_MIB = 64
MAX_NUMPY_MIB = 400
SIGNAL_KEYS = ("signal", "signals", "samples", "data", "values", "ecg", "leads", "channels", "arr_0")
NAME_KEYS = ("leads", "lead_names", "channels", "columns", "sig_name", "names", "name", "lead")
SECTION_KEYS = ("metadata", "meta", "header", "info", "patient")


def read_json(content: bytes) -> Contents:
    check_bytes(len(content), MAX_JSON_MIB, "JSON file")
    try:
        document = json.loads(decode_text(content), object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise InputError(
            "corrupt_file",
            f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}.",
        ) from None
    return read_value(document)


def read_numpy(content: bytes) -> Contents:
    is_archive = content.startswith(b"PK")
    entries = zipfile.ZipFile(io.BytesIO(content)).infolist() if is_archive else []
    check_bytes(sum(entry.file_size for entry in entries) or len(content), MAX_NUMPY_MIB, "NumPy file")
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        return read_value(dict(loaded) if is_archive else loaded)
    except ValueError as error:
        if "pickle" in str(error):
            raise InputError(
                "unsupported_format",
                "The NumPy file holds pickled objects, which are never loaded. Save plain arrays.",
            ) from None
        raise


def read_value(value: Any, leads: Sequence[str] | None = None) -> Contents:
    """From a matrix, a data frame, a mapping from lead to samples, or a mapping that holds one of those."""
    members = (
        {str(key).lower(): member for key, member in value.items()} if isinstance(value, Mapping) else {}
    )
    stated = read_metadata(_statements(members))
    if members and not any(map(is_lead, members)):
        value = next((members[key] for key in SIGNAL_KEYS if _holds_samples(members.get(key))), None)
        if value is None:
            raise not_a_recording("The file has no member named 'signal', and none named after a lead.")
        leads = next((members[key] for key in NAME_KEYS if _is_texts(members.get(key))), leads)
    headings, columns = _columns(value, None if leads is None else _texts(leads))
    units = members.get("units", members.get("unit", ()))
    if _is_texts(units) and len(units) == len(headings):
        headings = [f"{heading} ({unit})" for heading, unit in zip(headings, _texts(units), strict=True)]
    return to_contents(headings, columns, stated)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep only the last of two members with one name."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members and is_lead(key):
            raise duplicate_lead(key)
        members[key] = value
    return members


def _statements(members: Mapping[str, Any]) -> Iterator[str]:
    """The members other than samples, as the lines of a preamble."""
    for key, member in members.items():
        value = member.item() if isinstance(member, np.ndarray) and member.size == 1 else member
        if isinstance(value, str | int | float | np.number):
            yield f"{key}: {value}"
        elif _is_texts(value):
            yield " ".join(_texts(value[:MAX_CHANNELS]))
        elif isinstance(value, Mapping) and key in SECTION_KEYS:
            yield from _statements(value)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _is_texts(value: Any) -> bool:
    return _is_list(value) and len(value) > 0 and all(isinstance(item, str | bytes) for item in value)


def _texts(values: Sequence[str | bytes]) -> list[str]:
    return [value.decode() if isinstance(value, bytes) else str(value) for value in values]


def _holds_samples(value: Any) -> bool:
    return isinstance(value, Mapping) or (_is_list(value) and not _is_texts(value))


def _columns(value: Any, leads: list[str] | None) -> tuple[list[str], list[Floats]]:
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = {key: [row.get(key) for row in value] for key in value[0] if is_lead(key) or is_time(key)}
    elif hasattr(value, "columns") and value.shape[1] > MAX_CHANNELS:  # a data frame with a row for each lead
        value = value.T
    if hasattr(value, "items") and leads is None:  # a mapping or a data frame
        # pandas writes each column to JSON as an object of samples by row.
        listed = ((key, list(v.values()) if isinstance(v, Mapping) else v) for key, v in value.items())
        named = [(str(key), column) for key, column in listed if _is_list(column)]
        if any(is_lead(key) for key, _ in named):
            named = [(key, column) for key, column in named if is_lead(key) or is_time(key)]
        if not named:
            raise not_a_recording("The file has no list of samples that is named after a lead.")
        return [key for key, _ in named], [_floats(column, 1) for _, column in named]

    matrix = _floats(value, 2)
    if len(matrix) > matrix.shape[1]:
        matrix = matrix.T
    if len(matrix) > MAX_CHANNELS:
        raise not_a_recording(f"The array has more than {MAX_CHANNELS} channels.")
    if leads is not None and len(leads) != len(matrix):
        raise InputError(
            "unknown_leads", f"leads has {len(leads)} names, but the array has {len(matrix)} channels."
        )
    return leads or [""] * len(matrix), list(matrix)


def _floats(value: Any, dimensions: int) -> Floats:
    try:
        array = np.asanyarray(value) if hasattr(value, "dtype") else np.asarray(value, dtype=np.float64)
        check_size(array.size)
        if array.dtype.kind not in "iuf":
            raise TypeError
    except InputError:
        raise
    except TypeError, ValueError:
        raise InputError(
            "invalid_array", "The samples must be numbers, and each lead must have as many."
        ) from None
    if array.ndim > dimensions:
        array = array.squeeze()
    if array.ndim != dimensions:
        raise InputError(
            "invalid_array",
            f"The array's shape is {list(array.shape)}. A recording is [leads, samples] or [samples, leads].",
        )
    floats: Floats = np.ma.filled(array.astype(np.float64), np.nan)
    return floats
