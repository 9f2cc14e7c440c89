"""GE MUSE, Philips Sierra, HL7 aECG and SCP-ECG, through ecgdatakit.

The library renames duplicate leads, rounds rates, and only warns of damage. Those are put right here.
"""

import os
import re
import struct
import tempfile
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ml.ecg.readers.contents import UNCALIBRATED, Channel, Contents, Patient, check_bytes, corrupt
from ml.ecg.readers.patients import parse_age, parse_sex
from ml.errors import InputError, Notice
from ml.muting import caught_warnings

MAX_XML_MIB = 64
MAX_SCP_MIB = 2
MAX_XLI_MIB = 4
"""Unpacked. A Philips strip takes an eighth of a MiB."""

_SIGNAL_CHECKSUM = re.compile(r"CRC\d* mismatch.*(Section [2-6]\b|\(rhythm\))")
_FURTHER_STRIPS = re.compile(r"rhythm.*only the first is read|Additional rhythm|long-term rhythm")
_SCP_AGE_TAG = 4


def read_muse(content: bytes) -> Contents:
    check_bytes(len(content), MAX_XML_MIB, "XML file")
    return _contents(*_parse("ge_muse_xml:GEMuseXMLParser", content))


def read_aecg(content: bytes) -> Contents:
    check_bytes(len(content), MAX_XML_MIB, "XML file")
    record, notices = _parse("hl7_aecg:HL7aECGParser", content)
    return _contents(record, notices, record.raw_metadata["rhythm_time"]["sampling_rate_exact"])


def read_philips(content: bytes) -> Contents:
    from ecgdatakit.parsing.helpers.xml import parse_xml_root

    check_bytes(len(content), MAX_XML_MIB, "XML file")
    root = parse_xml_root(content)
    for element in root.iter():
        if element.tag.lower() == "parsedwaveforms" and "XLI" in str(element.attrib).upper():
            _check_xli_size(b64decode("".join(element.itertext())))
    contents = _contents(*_parse("sierra_xml:SierraXMLParser", content))
    ages = root.iterfind("patient/generalpatientdata/age/*")
    return _with_infant_age(contents, [f"{age.text} {age.tag}" for age in ages if age.tag != "dateofbirth"])


def read_scp(content: bytes) -> Contents:
    from ecgdatakit.parsing.parsers.scp_ecg import SCPECGParser

    check_bytes(len(content), MAX_SCP_MIB, "SCP-ECG file")
    record, notices = _parse("scp_ecg:SCPECGParser", content)
    contents = _contents(record, notices, 1e6 / record.raw_metadata["rhythm_sample_interval_us"])
    length, start = struct.unpack_from("<II", content, 34)  # the pointer to section 1, about the patient
    tags = dict(SCPECGParser._split_tags(content[start + 15 : start - 1 + length], fixed=False) or ())
    age, unit = struct.unpack_from("<HB", tags.get(_SCP_AGE_TAG, b"") + bytes(3))
    return _with_infant_age(contents, [f"{age}{'ymwdh'[unit - 1]}"] if age and 1 <= unit <= 5 else [])


def _parse(parser: str, content: bytes) -> tuple[Any, tuple[Notice, ...]]:
    from ecgdatakit import UnsupportedFormatError

    with _private_path() as path, caught_warnings() as caught:
        path.write_bytes(content)
        try:
            record = resolve_name(f"ecgdatakit.parsing.parsers.{parser}")().parse(path)
        except UnsupportedFormatError:
            raise InputError(
                "unsupported_format",
                "The file's version or compression is not supported. Export it uncompressed, or as DICOM.",
            ) from None
    said = "\n".join(str(warning.message) for warning in caught)
    # Anonymisers often leave the checksum over the patient's details stale, which does no harm.
    if _SIGNAL_CHECKSUM.search(said):
        raise corrupt("The signal does not match its checksum.")
    if _FURTHER_STRIPS.search(said):
        return record, (Notice("partly_read", "The file holds several strips. Only the first was read."),)
    return record, ()


@contextmanager
def _private_path() -> Iterator[Path]:
    """The parsers read only from a path. On Linux it is in memory, so not even a kill leaves a copy."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("recording")) as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "recording")


def _contents(record: Any, notices: tuple[Notice, ...], exact_rate_hz: float | None = None) -> Contents:
    channels = []
    for lead in record.leads:
        rate_hz = exact_rate_hz or lead.sampling_rate
        start_s = (int(lead.annotations.get("start_sample", 1)) - 1) / rate_hz  # SCP-ECG
        start_s += float(lead.annotations.get("LeadTimeOffset", 0)) / 1000  # MUSE
        values = lead.samples * lead.resolution + lead.offset
        unit = (lead.resolution_unit or None) if lead.adc_resolution else UNCALIBRATED
        channels.append(Channel(re.sub(r"_\d+$", "", lead.label), values, unit, rate_hz, start_s))
    person, acquired_at = record.patient, record.recording.date
    patient = Patient(
        person.patient_id, person.age, person.birth_date and person.birth_date.date(), parse_sex(person.sex)
    )
    return Contents(channels, patient, acquired_at and acquired_at.replace(tzinfo=None), warnings=notices)


def _with_infant_age(contents: Contents, ages: list[str]) -> Contents:
    """The library drops an age that is given in months, weeks or days."""
    if contents.patient.age_years or not ages:
        return contents
    return replace(contents, patient=replace(contents.patient, age_years=parse_age(ages[0])))


def _check_xli_size(packed: bytes) -> None:
    """Add up what each lead's 10-bit LZW codes stand for, since they can unpack 600-fold."""
    position = unpacked = 0
    while position < len(packed):
        size = int.from_bytes(packed[position : position + 4], "little")
        check_bytes(size, MAX_XLI_MIB, "compressed waveform")
        bits = np.unpackbits(np.frombuffer(packed[position + 8 : position + 8 + size], np.uint8))
        codes = bits[: len(bits) // 10 * 10].reshape(-1, 10) @ (1 << np.arange(9, -1, -1, dtype=np.int16))
        lengths = [1] * 256 + [768] * 768  # A code that is never defined counts as the longest.
        for entry, code in enumerate(codes[:768].tolist(), 256):
            lengths[entry] = min(lengths[code] + 1, 768)
        unpacked += 1024 + int(np.take(lengths, codes).sum())
        check_bytes(unpacked, MAX_XLI_MIB, "unpacked waveform")
        position += 8 + size
