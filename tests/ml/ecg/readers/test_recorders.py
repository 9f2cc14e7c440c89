import struct
import tempfile

import numpy as np
import pytest

from ml.errors import InputError
from tests.ml.ecg.readers.writers import (
    HEART_UV,
    NAME,
    aecg,
    assert_same_heart,
    muse,
    philips,
    read_file,
    scp,
)


@pytest.mark.parametrize(
    ("per_bit", "unit"), [("4.88", "MICROVOLTS"), ("4,88", "uV"), ("0.00488", "MILLIVOLTS")]
)
def test_muse_units_per_bit(per_bit, unit):
    assert_same_heart(read_file(muse(np.rint(HEART_UV / 4.88), per_bit=per_bit, unit=unit)), within_mv=0.0025)


def test_muse_without_a_gain():
    with pytest.raises(InputError, match="not calibrated"):
        read_file(muse(per_bit=""), unit="uV")


def test_aecg_scale_and_origin_in_different_units():
    file = aecg((HEART_UV + 200) * 2, scale='value="0.0005" unit="mV"', origin='value="-200" unit="uV"')
    assert_same_heart(read_file(file))


def test_a_second_strip_is_not_dropped_in_silence():
    assert [warning.code for warning in read_file(aecg(strips=2)).warnings] == ["partly_read"]


def test_scp_reference_beat_is_added_back():
    assert_same_heart(read_file(scp(beat=HEART_UV[:, 100:200] // 2)))


def test_scp_rate_is_not_rounded():
    assert read_file(scp(interval_us=1667)).rate_hz == 599.88


@pytest.mark.parametrize(
    "file", [scp(starts=[1] * 6 + [1001] * 6), muse(offsets_ms=[0] * 6 + [4000] * 6)], ids=["scp", "muse"]
)
def test_leads_recorded_in_turn(file):
    with pytest.raises(InputError, match="one group after another"):
        read_file(file)


@pytest.mark.parametrize("file", [scp(age=(6, 2)), philips(age="<months>6</months>")], ids=["scp", "philips"])
def test_an_infants_age(file):
    assert read_file(file).age_years == 0.5


def test_checksums_guard_the_signal_but_allow_anonymising():
    name, content = scp()
    assert_same_heart(read_file((name, content.replace(NAME.encode(), b"XXXXX"))))
    with pytest.raises(InputError, match="checksum"):
        read_file((name, content[:-9] + b"\x55" + content[-8:]))
    name, content = muse()
    with pytest.raises(InputError, match="checksum"):
        read_file(
            (name, content.replace(b"CRC32>", b"CRC32>1").replace(b"</LeadDataCRC32>1", b"</LeadDataCRC32>"))
        )


def test_an_unknown_philips_version():
    with pytest.raises(InputError, match="version or compression is not supported"):
        read_file(philips(version="2.00"))


def test_philips_data_that_unpacks_past_the_limit():
    bits = "".join(f"{code:010b}" for code in [0, *range(256, 1023), *[1022] * 8000])
    chunk = int(bits, 2).to_bytes(len(bits) // 8, "big")
    with pytest.raises(InputError, match="unpacked waveform is over the limit"):
        read_file(philips(xli=struct.pack("<IHh", len(chunk), 1, 0) + chunk))


@pytest.mark.parametrize(
    ("file", "encoding"), [(muse(), "latin-1"), (philips(), "utf-16"), (aecg(), "utf-8")], ids=range(3)
)
def test_no_entity_is_expanded(file, encoding):
    text = file[1].decode(encoding).replace('<!DOCTYPE RestingECG SYSTEM "restecg.dtd">', "").split("?>")[-1]
    with pytest.raises(InputError, match="entities"):
        read_file((file[0], ('<!DOCTYPE x [<!ENTITY e "1">]>' + text.replace(NAME, "&e;")).encode(encoding)))


def test_no_copy_of_the_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    name, content = muse()
    read_file((name, content))
    with pytest.raises(InputError):
        read_file((name, content[:-20]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("offset_ms", ["inf", "nan", "1e308"])
def test_an_impossible_start_time_is_damage(offset_ms):
    with pytest.raises(InputError, match="start time is impossible"):
        read_file(muse(offsets_ms=[offset_ms] + [0] * 11))
