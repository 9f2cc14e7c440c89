"""Whether a file's name says who the patient is: by its look, or by repeating the details inside the file."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

HEAD_BYTES = 32 * 2**10
TAIL_BYTES = 4 * 2**10

_ORDINARY = re.compile(
    r"anon(ym\w*)?|unknown|none|null|test|demo|sample|example|patients?|subjects?|name|id|(fe)?male"
    r"|ecgs?|ekg|leads?|rest(ing)?|record(ing)?s?|signals?|files?|data(set)?s?|exports?|folder|new|old|my|copy"
    r"|study|site|ward|unit|clinic|hospital|cardiology|visit|baseline|train(ing)?|validation|set|batch"
    r"|labels?|splits?|diagnos[ie]s|normal|sinus|atrial|ventricular|rhythm|block"
)
_PART = r"(0[1-9]|[12]\d|3[01])"
_YEAR = r"((?:19|20)\d\d)"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-_./]?{_PART}[-_./]?{_PART}|{_PART}[-_./]?{_PART}[-_./]?{_YEAR})(?!\d)"
)
_TELLTALE = re.compile(r"[^\W\d_](\^|, ?)[^\W\d_]|(?<![a-z])(mrn|dob|ssn)[\W_]*\d", re.IGNORECASE)

# The readers are no help here: a damaged file has a name too, and it goes into the report.
_KEY = (
    rb"(?:patient|pat_?id|subject|name(?<!filename)(?<!file.name)(?<!record.name)|given|family|birth|dob|mrn)"
    rb"[a-z_]{0,12}(?: id| name| date)?"
)
_IN_TEXT = re.compile(
    _KEY + rb'(?:><id[^>]{0,99}extension| value)?(?:"?[ \t]*[:=,;>\t])[ \t"]*([^<>"\r\n]{1,80})'
)
_PATIENT_ELEMENT = re.compile(
    rb"<((?:\w{1,20}:)?(?:patient\w{0,20}|trialsubject))\b.*?(?:</\1>|$)", re.DOTALL
)
_IN_DICOM = re.compile(rb"\x10\0[\x10\x20\x30]\0(?:PN|LO|DA|.\0)(?:.\0|\0\0)([ -\xff]{1,128})", re.DOTALL)
_IN_SCP = re.compile(rb"[\0-\3][\2-\x50]\0([ -\xff]{2,80})(?=\0)")


def words(text: str) -> set[str]:
    """Its words, numbers and dates, each in one spelling. What anyone's file might have is left out."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))  # accents
    dates = {"-".join(sorted(filter(None, parts))) for parts in _DATE.findall(text)}
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    runs = re.findall(r"[^\W\d_]{2,}|\d{3,}", _DATE.sub(" ", f"{text} {spaced}").casefold())
    return dates | {re.sub(r"^0+(?=[1-9]\d\d)", "", run) for run in runs if not _ORDINARY.fullmatch(run)}


def looks_personal(name: str) -> bool:
    """Like `Jane Doe`, `DOE^JANE`, `doe, jane` or `MRN 4711`, or with a date of the last century."""
    if _TELLTALE.search(name) or any(
        date[0][:2] == "19" or date[5][:2] == "19" for date in _DATE.findall(name)
    ):
        return True
    parts = re.split(r"[ _.-]+|(/)", name)
    capitalised = (part.isalpha() and part.istitle() and bool(words(part)) for part in filter(None, parts))
    return any(map(all, pairwise(capitalised)))


def mentions(name: str, details: Iterable[str]) -> bool:
    """Whether a name has a word of these details. An id counts only whole: `r001` says nothing of `p001`."""
    own = words(name)
    return any(
        not own.isdisjoint(words(detail))
        and (not re.fullmatch(r"\w*\d", detail) or detail.casefold() in name.casefold())
        for detail in details
    )


def shown(name: str) -> str:
    """For a message about a file that has not been read."""
    return "[name withheld]" if looks_personal(name) else name


def patient_words(file: Path) -> set[str]:
    """The words of the name, id and birth date in a file, as far as they can be made out."""
    try:
        with file.open("rb") as content:
            head = content.read(HEAD_BYTES)
            content.seek(max(content.seek(0, 2) - TAIL_BYTES, len(head)))
            tail = content.read()
    except OSError:
        return set()
    text = (head + tail).replace(b"\0", b"").lower()
    if text.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<"):  # filters and devices have names too
        text = re.sub(rb">\s+<", b"><", b" ".join(match[0] for match in _PATIENT_ELEMENT.finditer(text)))
    values = _IN_TEXT.findall(text)
    if head[128:132] == b"DICM":
        values += _IN_DICOM.findall(head)
    elif head.startswith((b"0       ", b"\xffBIOSEMI")):
        values.append(head[8:88])
    elif head[22:24] == b"\0\0" and head[28:32] == b"\7\0\0\0":
        values += _IN_SCP.findall(head[:1024])
    found = b" ".join(values)
    return words(f"{found.decode(errors='ignore')} {found.decode('latin-1')}") if values else set()
