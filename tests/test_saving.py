"""Saved models: they round-trip, old ones keep opening, and damaged ones get a message."""

import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

from evoframe import DataError, EvoframeError, load_model, save_model

STORED = Path(__file__).parent / "stored" / "formula-version-1.json"
X = np.array([[2.0, 3.0, -1.0], [0.5, 0.0, 4.0]])


def test_a_version_1_model_keeps_opening():
    model = load_model(STORED)
    m, flow, change = X.T
    assert (model.names, model.target_name) == (("m", "flow rate", "ΔT (°C)"), "heat")
    assert len(model.front) == 2
    np.testing.assert_allclose(model.predict(X), 3e-7 * m * flow**2 + np.exp(change / 7), rtol=1e-14)


@pytest.mark.parametrize("name", ["new/folder", "own-name.json"])
def test_round_trip(tmp_path, name):
    model = load_model(STORED)
    save_model(model, tmp_path / name)
    assert load_model(tmp_path / name).front == model.front


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "model.json").write_text("mine")
    with pytest.raises(DataError, match="exists already"):
        save_model(load_model(STORED), tmp_path)
    assert (tmp_path / "model.json").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_model(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = save_model(load_model(STORED), tmp_path)
    earlier = file.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"model\.json"):
        save_model(load_model(STORED), tmp_path, overwrite=True, run={"seed": 1})
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], earlier)


def test_only_a_model_is_saved(tmp_path):
    with pytest.raises(EvoframeError, match="not a Formula"):
        save_model(load_model(STORED).formula, tmp_path)


def changed(**entries):
    return json.dumps(json.loads(STORED.read_bytes()) | entries).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (STORED.read_bytes()[:200], "damaged"),
        (b"\xff\xfe\x00", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b"[1]", "not an evoframe model"),
        (b'{"format": "evoframe-model"}', "lacks the entry 'version'"),
        (changed(version=3), "format version 3.*newer evoframe"),
        (changed(kind="forest"), "'forest'; install the plugin"),
        (changed(kind=[]), "damaged"),
        (changed(model={"target": "y", "chosen": 5, "front": []}), "damaged"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, content, message):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(DataError, match=rf"model\.json.*{message}"):
        load_model(tmp_path)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(DataError, match="no saved model"):
        load_model(tmp_path)
