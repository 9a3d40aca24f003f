import errno
import io
import json
import tracemalloc
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy.sparse import csr_array

import hypergraph_xmc as hx
from hypergraph_xmc.persistence.model_file import class_of, digest, read_model, write_model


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

    monkeypatch.setattr(np, "empty", exhausted)
    with pytest.raises(MemoryError):
        hx.load(saved)


def test_a_header_that_claims_a_huge_array_is_damage(saved):
    rewrite(
        saved,
        "0.npy",
        lambda data: data.replace(b"(2, 1), }" + b" " * 14, b"(2, 100000000000000), }"),
    )
    with pytest.raises(hx.InputError, match="wrong length"):
        hx.load(saved)


def test_a_model_without_its_fields_is_refused(saved):
    def emptied(text):
        manifest = json.loads(text)
        manifest["model"]["fields"] = {}
        return json.dumps(manifest)

    rewrite(saved, "model.json", emptied)
    with pytest.raises(hx.InputError, match="not a whole"):
        hx.load(saved)


@pytest.fixture(scope="module")
def arrays():
    """Over 50 MB, so that several threads read them."""
    random = np.random.default_rng(0)
    return [random.random((size, 7), np.float32) for size in (1_000_003, 900_001, 5, 0)]


def assert_equal(found, expected):
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


def test_a_large_file_is_verified(arrays):
    write_model(arrays, "large")
    with open("large", "r+b") as stream:
        stream.seek(40_000_000)
        stream.write(bytes(4))
    with pytest.raises(hx.InputError, match=r"not a whole.*1\.npy does not match its checksum"):
        hx.load("large")


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_no_altered_byte_gives_another_model(version):
    path = Path(__file__).parents[1] / "fixtures" / version / "HyperbolicKMeans.hxmc"
    whole, expected, refused = path.read_bytes(), digest(hx.load(path)), 0
    for place in range(len(whole)):
        altered = bytearray(whole)
        altered[place] ^= 1 << place % 8
        Path("altered").write_bytes(altered)
        try:
            assert digest(hx.load("altered", mmap=True)) == expected
        except hx.InputError:
            refused += 1
    assert refused > len(whole) / 2


def test_a_loaded_model_owes_nothing_to_its_file(arrays, tmp_path):
    write_model(arrays, path := tmp_path / "large")
    loaded = read_model(path, class_of)
    # Windows cannot replace a file that is open or mapped.
    assert str(path) not in [one.path for one in psutil.Process().open_files()]
    path.write_bytes(bytes(path.stat().st_size))
    assert_equal(loaded, arrays)
    path.write_bytes(b"")
    write_model(loaded, path)
    assert_equal(read_model(path, class_of), arrays)


def test_loading_holds_no_second_copy(arrays):
    write_model(matrix := csr_array(arrays[0]), "large")
    tracemalloc.start()
    try:
        loaded = read_model("large", class_of)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_equal([loaded.data, loaded.indices], [matrix.data, matrix.indices])
    assert peak < 1.2 * Path("large").stat().st_size


def test_an_array_that_is_stored_by_column_is_read_so(saved):
    write_model([table := np.arange(6.0).reshape(2, 3)], saved)
    np.save(content := io.BytesIO(), np.asfortranarray(table))
    rewrite(saved, "0.npy", lambda _: content.getvalue())
    assert_equal(read_model(saved, class_of), [table])


@pytest.mark.parametrize("error", [ValueError, AttributeError, RuntimeError, OSError])
def test_a_broken_installation_is_not_called_damage(saved, error, write, monkeypatch):
    monkeypatch.syspath_prepend(write(f"raise {error.__name__}('broken')", "library.py").parent)
    with pytest.raises(error, match=r"^broken$"):
        read_model(saved, lambda _: import_module("library"))


def test_a_failing_disk_is_not_called_damage(saved, monkeypatch):
    class Failing(io.BytesIO):
        def readinto(self, _):
            raise OSError(errno.EIO, "Input/output error")

    stream = Failing(saved.read_bytes())
    monkeypatch.setattr(Path, "open", lambda *_: stream)
    with pytest.raises(OSError, match=r"Input/output error.*model\.hxmc"):
        hx.load(saved)
