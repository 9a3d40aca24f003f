"""Writing a file so that a crash or a full disk leaves the earlier one whole."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]

MODEL_FILE = "model.hxmc"


def model_path(path: PathLike) -> Path:
    """Return the model file that a path stands for: itself, or the one in that folder."""
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)


def keep_mode(old: Path, new: Path) -> None:
    """Give a file the permissions of the one that it will replace. Its owner may still write."""
    with suppress(OSError):
        new.chmod(stat.S_IMODE(old.stat().st_mode) | stat.S_IWUSR | stat.S_IRUSR)


def move(new: Path, old: Path) -> None:
    """Put a file in the place of another, if there is one, and with exactly its permissions."""
    with suppress(OSError):
        shutil.copymode(old, new)
    new.replace(old)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block ends well."""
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
        # A full disk names no file, and the user does not know the temporary one.
        if error.errno and str(error.filename) in ("None", str(temporary)):
            error.filename = str(target)
        raise
    finally:
        temporary.unlink(missing_ok=True)
