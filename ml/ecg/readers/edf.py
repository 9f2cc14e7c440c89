"""EDF, EDF+ and their 24-bit kin BDF, through edfio."""

from contextlib import suppress
from typing import TYPE_CHECKING

from ml.ecg.readers.contents import UNCALIBRATED, Channel, Contents, Patient, check_size, corrupt
from ml.ecg.readers.patients import parse_date, parse_sex
from ml.errors import InputError
from ml.muting import caught_warnings

if TYPE_CHECKING:
    from edfio import Bdf, BdfSignal, Edf, EdfSignal


def read(content: bytes) -> Contents:
    import edfio

    is_bdf = content.startswith(b"\xffBIOSEMI")
    check_size(len(content) / (3 if is_bdf else 2))
    with caught_warnings():
        edf = (edfio.read_bdf if is_bdf else edfio.read_edf)(content, header_encoding="latin-1")
        # edfio shortens the recording to the records that it finds. Unfinished files declare -1.
        if edf.num_data_records < int(content[236:244]):
            raise corrupt("The EDF file is cut short: it has fewer records than its header declares.")
        if edf.reserved[3:5] == "+D" and not edf.is_continuous:
            raise InputError(
                "missing_samples", "The EDF+ recording is interrupted. Export an unbroken stretch."
            )
        acquired_at = None
        with suppress(ValueError):  # anonymised
            acquired_at = edf.startdatetime
        return Contents([_channel(signal) for signal in edf.signals], _patient(edf), acquired_at)


def _channel(signal: EdfSignal | BdfSignal) -> Channel:
    calibrated = signal.digital_min != signal.digital_max and signal.physical_min != signal.physical_max
    # Some writers put µ in UTF-8, which Latin-1 shows after an Â.
    unit = signal.physical_dimension.removeprefix("Â").strip() if calibrated else UNCALIBRATED
    return Channel(signal.label, signal.data, unit or None, signal.sampling_frequency)


def _patient(edf: Edf | Bdf) -> Patient:
    """EDF+ writes code, sex and birth date, with X for unknown. In plain EDF the field is free text."""
    code, sex, born = map(edf.patient.get_subfield, range(3))
    if sex not in ("F", "M", "X") or len(edf.local_patient_identification.split()) < 3:
        return Patient()
    return Patient(None if code == "X" else code, None, parse_date(born, "%d-%b-%Y"), parse_sex(sex))
