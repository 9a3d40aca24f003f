"""The data folder, and checked downloads into it."""

import csv
import os
from functools import cache
from importlib import resources
from pathlib import Path

from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.errors import InputError

_TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    """Return the user's cache folder for this package."""
    from platformdirs import user_cache_path

    return user_cache_path("hypergraph_xmc")


def data_folder() -> Path:
    """Return the folder named by `HXMC_DATA`, or else the cache folder."""
    return Path(os.environ.get("HXMC_DATA") or cache_folder()).expanduser()


@cache
def addresses() -> dict[str, tuple[str, str]]:
    """Map each file that can be downloaded to its address and its SHA-256, where that is known."""
    listing = resources.files(__package__).joinpath("addresses.csv").read_text("utf-8")
    rows = csv.reader(listing.splitlines()[1:])
    return {file: (address, digest) for file, digest, address in rows}


def has_checksum(file: str) -> bool:
    """Tell whether the content of a data file is pinned."""
    return bool(addresses().get(file, ("", ""))[1])


def find(file: str) -> Path | None:
    """Return the path of a data file, if it is on this machine."""
    paths = (folder / file for folder in (data_folder(), cache_folder()))
    return next((path for path in paths if path.is_file()), None)


def writable_folder() -> Path:
    """Return the data folder, or the cache folder if the data folder is read-only."""
    folder = data_folder()
    return cache_folder() if folder.exists() and not os.access(folder, os.W_OK) else folder


def fetch(file: str) -> Path:
    """Return the path of a data file, which is downloaded only if it is missing."""
    if path := find(file):
        return path
    if file not in addresses():
        raise InputError(
            f"This data set cannot be downloaded. Put its file at {data_folder() / file}."
        )
    import pooch

    address, digest = addresses()[file]
    target = writable_folder() / file
    pooch.get_logger().setLevel("WARNING")
    progress.note_once(f"Downloading {address}")
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        target.parent.mkdir(parents=True, exist_ok=True)
        name, folder = target.name, target.parent
        return Path(pooch.retrieve(address, digest or None, name, folder, downloader=downloader))
    except (OSError, ValueError) as error:
        # Pooch raises a bare ValueError for a checksum; the network's errors have their own types.
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Could not download {address} ({cause}). Get the file another way and put it at "
            f"{data_folder() / file}, or set HXMC_DATA to a folder that holds {file}."
        ) from error
