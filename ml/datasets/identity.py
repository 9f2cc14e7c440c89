"""Keyed hashes, which tell patients and visits apart without saying who they are."""

import hmac
import re
import unicodedata
from datetime import datetime

_PLACEHOLDER = re.compile(r"[\W_]*|x+|n/?a|nan|none|null|unknown|anon(ym(ous|ized|ised)?)?")
_PRECISIONS = ("%Y%m%d%H%M%S", "%Y%m%d%H%M", "%Y%m%d")


def keyed(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(), "sha256")[:12].hex()


def hash_patient(key: bytes, patient_id: str | None) -> str | None:
    """The same for `00123`, `123` and `123.0`, and None for what anonymisers write in place of an id."""
    text = unicodedata.normalize("NFKC", patient_id or "").strip().casefold()
    if _PLACEHOLDER.fullmatch(text):
        return None
    return keyed(key, plain_number(text))


def plain_number(text: str) -> str:
    """`123` for `00123` and `123.0`. Any other text stays as it is."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text) if len(text) < 100 else text


def hash_visits(key: bytes, patient: str | None, time: datetime | None) -> tuple[str, ...]:
    """A patient's hash with the clock time, to the second, the minute and the day."""
    if patient is None or time is None:
        return ()
    return tuple(keyed(key, f"{patient} {time:{precision}}") for precision in _PRECISIONS)
