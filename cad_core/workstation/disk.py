"""Files that only their owner can read, and that are whole or absent after a power cut."""

import contextlib
from pathlib import Path

from cad_core.curation.storage import make_folder, staged


def private_folder(folder: Path) -> Path:
    return make_folder(folder, private=True)


def write_safely(path: Path, content: bytes) -> None:
    with staged(path, private=True) as draft:
        draft.write_bytes(content)


def size_of(path: Path) -> int:
    """In bytes, of a file or of all in a folder. Files may come and go meanwhile."""
    total = 0
    for each in (path, *path.rglob("*")):
        with contextlib.suppress(FileNotFoundError):
            total += each.stat().st_size if each.is_file() else 0
    return total
