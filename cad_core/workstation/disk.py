"""Files that only their owner can read, and that are whole or absent after a power cut."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cad_core.errors import MammoscopeError


def private_folder(folder: Path) -> Path:
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync(folder.parent)
    return folder


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to fill, which takes the place of `path` once it is safely on disk."""
    try:
        handle, name = tempfile.mkstemp(prefix=".", dir=private_folder(path.parent))
        os.close(handle)
        draft = Path(name)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
            _sync(path.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MammoscopeError(f"{path} cannot be written: {error.strerror or error}") from error


def write_safely(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def size_of(path: Path) -> int:
    """In bytes, of a file or of all in a folder. Files may come and go meanwhile."""
    total = 0
    for each in (path, *path.rglob("*")):
        with contextlib.suppress(FileNotFoundError):
            total += each.stat().st_size if each.is_file() else 0
    return total


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals its entries itself
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
