"""Locks on folders, and atomic writes: a crash or a full disk leaves the previous file intact."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]

MODEL_FILE = "model.hxmc"
_LOCK = ".hxmc-lock"


def model_path(path: PathLike) -> Path:
    """Return the path of a model file, given either the file or the folder that holds it."""
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[bool]:
    """Lock a folder against other runs, and yield whether the lock was acquired.

    Some network drives have no locks. With `wait=False`, it also fails if another run holds the
    lock. The system releases a lock when its process ends, so none goes stale.
    """
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / _LOCK, blocking=wait))
            is_held = True
        except OSError:
            is_held = False
        try:
            yield is_held
        finally:
            # On Unix, filelock leaves its file behind, and retries if it locked a deleted one.
            if is_held:
                with suppress(OSError):
                    (folder / _LOCK).unlink()


def remove_unused(folder: Path) -> None:
    """Remove an empty folder. A signal during `locked` may have left the lock's file in it."""
    if os.listdir(folder) == [_LOCK]:
        (folder / _LOCK).unlink()
    folder.rmdir()


def keep_mode(old: Path, new: Path) -> None:
    """Give `new` the permissions of `old`, plus read and write permission for its owner."""
    with suppress(OSError):
        new.chmod(stat.S_IMODE(old.stat().st_mode) | stat.S_IWUSR | stat.S_IRUSR)


def move(new: Path, old: Path) -> None:
    """Rename `new` to `old`. If `old` exists, its exact permissions are kept."""
    with suppress(OSError):
        shutil.copymode(old, new)
    new.replace(old)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path` if the block raises no error."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name}")
    try:
        temporary.touch()
        keep_mode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        move(temporary, target)
    except OSError as error:
        # Report the target's name: a full-disk error has no file name, and the temporary name would
        # mean nothing to the user.
        if error.errno and str(error.filename) in ("None", str(temporary)):
            error.filename = str(target)
        raise
    finally:
        temporary.unlink(missing_ok=True)
