import shutil
from pathlib import Path

import pytest

from ml.errors import InputError
from ml.inference.bundle import STARTER, copy_with_thresholds
from ml.inference.model import open_model


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("card.json", b"{", "card.json is damaged"),
        ("card.json", b'{"format_version": 1}', "card.json is damaged"),
        ("card.json", b'{"format_version": 99}', "newer ecgdx"),
        ("model.onnx", b"text", "model.onnx is damaged"),
        ("model.onnx", None, "has no model.onnx"),
    ],
)
def test_a_damaged_bundle_names_the_file(tmp_path, name, content, message):
    folder = shutil.copytree(STARTER, tmp_path / "bundle")
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_model(folder)


@pytest.mark.parametrize("out", [".", "../link", "../empty"])
def test_a_bundle_fills_an_empty_folder_however_it_is_named(tmp_path, monkeypatch, out):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    monkeypatch.chdir(tmp_path / "empty")
    copy_with_thresholds(STARTER, Path(out), {"AF": 0.25})
    assert open_model(".").card.thresholds["AF"] == 0.25


def test_the_starter_is_small_and_says_where_it_came_from():
    card = open_model().card
    assert len(card.labels) == 31
    assert any("PTB-XL" in note for note in card.notes)
    assert max(path.stat().st_size for path in STARTER.iterdir()) < 4_000_000
