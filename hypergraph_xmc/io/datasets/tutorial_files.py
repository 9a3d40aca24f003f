"""The small files that the tutorials work on. They come with the package."""

import os
from pathlib import Path

from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import replacing

FOLDER = Path(__file__).parent / "bundled" / "tutorials"


def copy_tutorial_files(target: Path, *, overwrite: bool = False) -> list[Path]:
    """Copy the files into a folder, and return their paths. A file that differs is not replaced."""
    contents = {target / source.name: source.read_bytes() for source in sorted(FOLDER.iterdir())}
    missing = [
        copy for copy in contents if not (copy.is_file() and copy.read_bytes() == contents[copy])
    ]
    for copy in missing:
        if os.path.lexists(copy) and not overwrite:
            raise InputError(
                f"{copy} exists and has other content. Choose another folder, or add --overwrite."
            )
    for copy in missing:
        with replacing(copy) as temporary:
            temporary.write_bytes(contents[copy])
    return list(contents)
