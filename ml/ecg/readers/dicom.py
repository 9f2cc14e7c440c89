"""DICOM waveforms, through pydicom."""

import io
import logging
import re
import zlib
from typing import TYPE_CHECKING

import numpy as np

from ml.ecg.readers.contents import (
    UNCALIBRATED,
    Channel,
    Contents,
    Patient,
    check_bytes,
    check_size,
    corrupt,
    not_a_recording,
)
from ml.ecg.readers.leads import lead_named
from ml.ecg.readers.patients import parse_age, parse_date, parse_sex, parse_time
from ml.ecg.readers.units import millivolts_per
from ml.ecg.recording import INDEPENDENT_LEADS, LEADS
from ml.muting import caught_warnings

if TYPE_CHECKING:
    from pydicom import Dataset

MAX_DICOM_MIB = 256
_DEFLATED = b"1.2.840.10008.1.2.1.99"
_WAVEFORM_CLASSES = "1.2.840.10008.5.1.4.1.1.9."
_BEAT = re.compile(r"median|beat|averag|represent|template", re.IGNORECASE)
# Lead numbers are SCP-ECG's, in both coding schemes. A code is surer than its meaning, which is free text.
_LEAD_CODE = re.compile(r"(?:5\.6\.3-9-|2:)(\d+)")
_LEAD_NUMBERS = dict(zip(map(str, (1, 2, 61, 62, 63, 64, 3, 4, 5, 6, 7, 8)), LEADS, strict=True))


def read(content: bytes) -> Contents:
    import pydicom

    _check_inflated_size(content)
    # pydicom logs each malformed value that it warns about, birth dates among them.
    logger = logging.getLogger("pydicom")
    with caught_warnings():
        was_disabled, logger.disabled = logger.disabled, True
        try:
            return _contents(pydicom.dcmread(io.BytesIO(content), force=True))
        finally:
            logger.disabled = was_disabled


def _check_inflated_size(content: bytes) -> None:
    size = len(content)
    if _DEFLATED in content[:4096]:
        body = content[144 + int.from_bytes(content[140:144], "little") :]
        size = len(zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, MAX_DICOM_MIB * 2**20 + 1))
    check_bytes(size, MAX_DICOM_MIB, "DICOM file")


def _contents(dataset: Dataset) -> Contents:
    if not dataset.get("WaveformSequence"):
        if str(dataset.get("SOPClassUID") or _WAVEFORM_CLASSES).startswith(_WAVEFORM_CLASSES):
            raise corrupt("The DICOM file ends before its waveform.")
        raise not_a_recording("The DICOM file holds an image or a report, and no waveform.")
    groups = dataset.WaveformSequence
    check_size(sum(group.NumberOfWaveformChannels * group.NumberOfWaveformSamples for group in groups))
    strips = [index for index, group in enumerate(groups) if not _is_beat(group)] or range(len(groups))
    channels, *others = sorted((_channels(dataset, index) for index in strips), key=_rank, reverse=True)
    for other in others:  # Some recorders spread the leads over several groups.
        found = {lead_named(channel.name or "") for channel in channels}
        if not found.issuperset(INDEPENDENT_LEADS):
            channels += [channel for channel in other if lead_named(channel.name or "") not in found]

    stamp = dataset.get("AcquisitionDateTime") or (
        f"{dataset.get('ContentDate') or dataset.get('StudyDate')}"
        f"{dataset.get('ContentTime') or dataset.get('StudyTime') or ''}"
    )
    digits = re.split(r"[.+-]", str(stamp))[0].strip()
    patient = Patient(
        id=str(dataset.get("PatientID") or ""),
        age_years=parse_age(dataset.get("PatientAge")),
        birth_date=parse_date(dataset.get("PatientBirthDate"), "%Y%m%d"),
        sex=parse_sex(dataset.get("PatientSex")),
    )
    return Contents(channels, patient, parse_time(digits.ljust(14, "0"), "%Y%m%d%H%M%S"))


def _is_beat(group: Dataset) -> bool:
    duration_s = group.NumberOfWaveformSamples / float(group.get("SamplingFrequency") or 1)
    return bool(duration_s < 2 or _BEAT.search(group.get("MultiplexGroupLabel") or ""))


def _rank(channels: list[Channel]) -> tuple[int, float]:
    leads = {lead_named(channel.name or "") for channel in channels}
    return len(leads.intersection(INDEPENDENT_LEADS)), len(channels[0].values) / (channels[0].rate_hz or 1)


def _channels(dataset: Dataset, index: int) -> list[Channel]:
    from pydicom.waveforms.numpy_handler import multiplex_array

    group = dataset.WaveformSequence[index]
    steps = multiplex_array(dataset, index, as_raw=True)
    if dataset.original_encoding[1] is False:  # pydicom takes every waveform for little-endian
        steps = steps.view(steps.dtype.newbyteorder(">"))
    values = steps.T.astype(np.float64)
    if padding := group.get("WaveformPaddingValue"):
        # Some recorders declare 0, which real samples cross all the time.
        marker = np.frombuffer(padding, steps.dtype, count=1)[0]
        if marker and not steps.min() < marker < steps.max():
            values[marker == steps.T] = np.nan
    rate_hz = float(group.get("SamplingFrequency") or 0) or None
    start_s = float(group.get("MultiplexGroupTimeOffset") or 0) / 1000

    channels = []
    for definition, row in zip(group.ChannelDefinitionSequence, values, strict=True):
        sensitivity = float(definition.get("ChannelSensitivity") or 0)
        row *= sensitivity * float(definition.get("ChannelSensitivityCorrectionFactor") or 1)
        row += float(definition.get("ChannelBaseline") or 0)
        unit = _unit(definition) if sensitivity else UNCALIBRATED
        offset_s = float(definition.get("ChannelOffset") or 0)
        channels.append(Channel(_name(definition), row, unit, rate_hz, start_s + offset_s))
    return channels


def _name(definition: Dataset) -> str | None:
    code, meaning = _coded(definition, "ChannelSourceSequence")
    if (number := _LEAD_CODE.fullmatch(code)) and number[1] in _LEAD_NUMBERS:
        return _LEAD_NUMBERS[number[1]]
    return lead_named(meaning) or definition.get("ChannelLabel") or None


def _unit(definition: Dataset) -> str | None:
    code, meaning = _coded(definition, "ChannelSensitivityUnitsSequence")
    return code if millivolts_per(code) else meaning or code or None


def _coded(definition: Dataset, keyword: str) -> tuple[str, str]:
    item = (definition.get(keyword) or [{}])[0]
    return str(item.get("CodeValue") or ""), str(item.get("CodeMeaning") or "")
