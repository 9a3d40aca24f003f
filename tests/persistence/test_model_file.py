import io
import json
import zipfile

import numpy as np
import pytest

import hypergraph_xmc as hx


@pytest.fixture
def saved(tmp_path):
    hx.HyperbolicKMeans(2, random_state=0).fit([[0.1], [0.2], [0.8]]).save(tmp_path)
    return tmp_path / "model.hxmc"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


def test_a_failed_save_leaves_the_earlier_file(saved, monkeypatch):
    model, before = hx.load(saved), saved.read_bytes()
    model.save(saved)

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert {path.name for path in saved.parent.iterdir()} == {saved.name, ".hxmc-files.json"}


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_off_file_is_refused(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(hx.InputError, match="not a whole"):
        hx.load(saved)


def test_a_newer_format_is_refused(saved):
    rewrite(saved, "model.json", lambda text: json.dumps(json.loads(text) | {"version": 99}))
    with pytest.raises(hx.InputError, match=r"version 99.*Upgrade"):
        hx.load(saved)


def test_a_file_cannot_name_other_classes(saved):
    rewrite(saved, "model.json", lambda text: text.replace(b"k-means", b"pathlib.Path"))
    with pytest.raises(hx.InputError, match="not a whole"):
        hx.load(saved)


def test_a_pickled_array_is_refused(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    rewrite(saved, "0.npy", lambda _: pickled.getvalue())
    with pytest.raises(hx.InputError, match="pickle"):
        hx.load(saved)


def test_a_lack_of_memory_is_not_called_damage(saved, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr(np.lib.format, "read_array", exhausted)
    with pytest.raises(MemoryError):
        hx.load(saved)


@pytest.mark.parametrize("mmap", [False, True])
def test_a_header_that_claims_a_huge_array_is_damage(saved, mmap):
    rewrite(
        saved,
        "0.npy",
        lambda data: data.replace(b"(2, 1), }" + b" " * 14, b"(2, 100000000000000), }"),
    )
    with pytest.raises(hx.InputError, match="wrong length"):
        hx.load(saved, mmap=mmap)


def test_a_model_without_its_fields_is_refused(saved):
    def emptied(text):
        manifest = json.loads(text)
        manifest["model"]["fields"] = {}
        return json.dumps(manifest)

    rewrite(saved, "model.json", emptied)
    with pytest.raises(hx.InputError, match="not a whole"):
        hx.load(saved)
