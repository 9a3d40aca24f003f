"""The cache of kernels, in a copy of the package that has only what a kernel needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.data import partitions

HELPER = """
from hypergraph_xmc.kernels.jit import inline

@inline
def step():
    return {}
"""
KERNEL = """
from hypergraph_xmc.helper import step
from hypergraph_xmc.kernels.jit import kernel

@kernel
def advanced(value):
    return value + step()
"""
REPORT = "print(advanced({}), 'compiled' if advanced.stats.cache_misses else 'cached')"


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    folder = tmp_path / "hypergraph_xmc"
    for name in "kernels", "runtime":
        source = Path(hx.__file__).with_name(name)
        shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "__init__.py").touch()
    (folder / "helper.py").write_text(HELPER.format(1))
    (folder / "stepping.py").write_text(KERNEL)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    return folder


def started(before="", value=10):
    program = f"from hypergraph_xmc.stepping import advanced\n{before}\n{REPORT.format(value)}"
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)


def run(before="", value=10):
    return started(before, value).communicate()[0].strip()


def entries(package):
    return sorted(package.glob("__pycache__/*"))


def test_a_changed_helper_is_compiled_anew_and_its_old_code_is_deleted(package):
    assert [run(), run()] == ["11 compiled", "11 cached"]
    before = (helper := package / "helper.py").stat()
    helper.write_text(HELPER.format(2))
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [run(), run()] == ["12 compiled", "12 cached"]
    assert len(entries(package)) == 1


def test_a_process_that_outlives_an_upgrade_leaves_the_cache_alone(package):
    upgrade = f"open('hypergraph_xmc/helper.py', 'w').write({HELPER.format(2)!r})"
    assert run(upgrade) == "11 compiled"
    assert not entries(package)
    assert run() == "12 compiled"


def test_a_damaged_entry_is_rebuilt(package):
    run()
    (entry,) = entries(package)
    whole = entry.read_bytes()
    altered = bytearray(whole)
    altered[len(whole) // 4] ^= 1
    for damaged in b"", whole[: len(whole) // 2], altered:
        entry.write_bytes(damaged)
        assert run() == "11 compiled"
    assert run() == "11 cached"


def test_kernels_run_where_no_folder_can_be_made(package, monkeypatch):
    (package / "__pycache__").touch()
    for name in "XDG_CACHE_HOME", "HOME":
        monkeypatch.setenv(name, str(package / "__pycache__"))
    assert run() == "11 compiled"


def test_kernels_run_on_a_full_disk(package):
    pytest.importorskip("resource")
    assert run("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))") == "11 compiled"
    assert not entries(package)


def test_processes_that_compile_at_once_each_get_their_own_code():
    processes = [started(value=value) for value in (10, 10, 0.5)]
    assert [one.communicate()[0].split()[0] for one in processes] == ["11", "11", "1.5"]
    assert run("advanced(0.5)") == "11 cached"


def test_a_users_own_function_keeps_numbas_cache(package, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "shared"))
    (tmp_path / "own.py").write_text("import numba\n@numba.njit(cache=True)\ndef f(x): return x")
    both = "advanced(1); from own import f as advanced"
    assert run(both) == "10 compiled"
    (package / "helper.py").write_text(HELPER.format(2))
    assert run(both) == "10 cached"


def test_every_cached_kernel_of_the_real_package_loads_without_the_compiler(monkeypatch):
    hx.CommunityEmbedding().fit("karate")
    hx.LabelTreeClassifier().fit(["red wine", "rye bread"], [["drink"], ["food"]])
    folder = Path(partitions.number_trees._cache.cache_path).parent
    script = """
import pickle, sys
from pathlib import Path
from numba.core.registry import cpu_target
from hypergraph_xmc.kernels import cache
paths = [*Path(sys.argv[1]).rglob(f"*.{cache._SOURCES}.*.kernel")]
for path in paths:
    code = pickle.loads(path.read_bytes()[cache._CHECKSUM_BYTES :])[1]
    cache.caching.CompileResultCacheImpl.rebuild(None, cpu_target.target_context, code)
print(len(paths), "numba.typed.dictimpl" in sys.modules)
"""
    monkeypatch.setenv("PYTHONPATH", str(Path(hx.__file__).parents[1]))
    run = [sys.executable, "-P", "-c", script, folder]
    count, has_compiler = subprocess.check_output(run, text=True).split()
    assert (int(count) > 20, has_compiler) == (True, "False")
