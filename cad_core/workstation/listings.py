"""The headers of large folders, kept in the cache, so that only new and changed files are read."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cad_core import __version__
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.imaging.files import Listed, Scan, scan
from cad_core.imaging.header import opaque_id
from cad_core.workstation.cache import FOLDER
from cad_core.workstation.disk import write_safely

LEAST_IMAGES = 1000
"""Fewer are read in a moment, so their patients' names are not worth storing."""
_SUFFIX = ".listing"

_encode = msgspec.msgpack.Encoder(enc_hook=str).encode
_decode = msgspec.msgpack.Decoder(dict[str, Listed], dec_hook=lambda _, path: Path(path)).decode


def scan_remembering(home: Path, paths: Sequence[Path], progress: Progress = no_progress) -> Scan:
    """What is in the data folder is never listed, lest a name outlast its received images."""
    # Unlike commonpath, this takes no paths at all, or paths on two drives.
    shared = os.path.commonprefix([f"{path.absolute()}{os.sep}" for path in paths])  # noqa: RUF071
    folder = Path(shared.rpartition(os.sep)[0] or os.sep)
    file = home / FOLDER / (opaque_id(__version__, folder) + _SUFFIX)
    known = {}
    with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeError):
        known = _decode(file.read_bytes())
        file.touch()
    found = scan(paths, progress, known)
    if len(found.listed) >= LEAST_IMAGES and found.listed != known:
        inside = f"{home.resolve()}{os.sep}"
        kept = {real: each for real, each in found.listed.items() if not real.startswith(inside)}
        with contextlib.suppress(MammoscopeError, UnicodeError):  # it will only be slower
            write_safely(file, _encode(kept))
    return found


def forget_listings(home: Path) -> None:
    """With any that a crash left half written."""
    for file in (home / FOLDER).glob(f"*{_SUFFIX}*"):
        file.unlink(missing_ok=True)
