"""The data folder as one ZIP file, and back."""

import contextlib
import datetime
import errno
import re
import shutil
import sqlite3
import zipfile
import zlib
from pathlib import Path

from cad_core.curation.storage import DRAFT_SUFFIX, refuse_newer, staged
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.workstation import cache

FORMAT_VERSION = 1
_SIGNATURE = "Mammoscope backup {}, {} files"
_LEFT_OUT = ("*.sqlite-journal", "state.npz")
"""The second is a training checkpoint."""
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_WINDOW_SETTINGS = "settings.ini"


def back_up(home: Path, archive: Path, progress: Progress = no_progress) -> None:
    """All but the cache and training checkpoints. It is safe while a window is open."""
    if archive.resolve().is_relative_to(home.resolve()):
        raise MammoscopeError("A backup belongs outside the data folder.")
    files = [path for path in sorted(home.rglob("*")) if _is_kept(path.relative_to(home))]
    files = list(filter(Path.is_file, files))
    with (
        staged(archive, private=True) as draft,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as zipped,
    ):
        for done, path in enumerate(files):
            progress(done, len(files))
            name = path.relative_to(home).as_posix()
            with contextlib.suppress(FileNotFoundError):  # sent or expired meanwhile
                if path.suffix == ".sqlite" and path.stat().st_size:
                    zipped.writestr(name, _snapshot(path), zipfile.ZIP_DEFLATED)
                else:
                    zipped.write(path, name)
        zipped.comment = _SIGNATURE.format(FORMAT_VERSION, len(zipped.infolist())).encode()


def restore(home: Path, archive: Path) -> Path | None:
    """Returns where the data folder's former contents now are, if it had any."""
    home, former = home.resolve(), None
    if home.exists() and any(home.iterdir()):
        former = home.with_name(f"{home.name}-before-{datetime.datetime.now():%Y%m%d-%H%M%S}")
    try:
        with zipfile.ZipFile(archive) as zipped, staged(home, aside=former) as draft:
            _check(archive, zipped)
            draft.mkdir(0o700)
            if sum(each.file_size for each in zipped.infolist()) > shutil.disk_usage(draft).free:
                raise OSError(errno.ENOSPC, "")
            zipped.extractall(draft, [name for name in zipped.namelist() if _is_kept(Path(name))])
            _drop_objects(draft / _WINDOW_SETTINGS)
            for path in draft.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError) as error:
        raise MammoscopeError(f"{archive} is damaged or is not a backup: {error}") from error
    return former


def _is_kept(name: Path) -> bool:
    is_draft = any(Path(part).match(f".*{DRAFT_SUFFIX}") for part in name.parts)
    return not (is_draft or name.is_relative_to(cache.FOLDER) or any(map(name.match, _LEFT_OUT)))


def _check(archive: Path, zipped: zipfile.ZipFile) -> None:
    signed = re.fullmatch(_SIGNATURE.format(*[r"(\d+)"] * 2).encode(), zipped.comment)
    if not signed:
        raise ValueError("Mammoscope did not write it")
    refuse_newer(archive, int(signed[1]), FORMAT_VERSION)
    if int(signed[2]) != len(zipped.infolist()):
        raise ValueError("some of its files are missing")
    for entry in zipped.infolist():
        name = Path(entry.filename)
        if name.anchor or ".." in name.parts:
            raise ValueError(f"{entry.filename!r} lies outside the data folder")
        if entry.compress_type not in _METHODS or entry.header_offset < 0:
            raise ValueError(f"{entry.filename!r} cannot be unpacked")
        zipped.open(entry).close()  # compares its two names, before either can have it left out


def _drop_objects(settings: Path) -> None:
    """Qt unpickles a value that starts with @, even an escaped one, and a pickle can run code.

    Of our own values only the window's place is one.
    """
    if settings.exists():
        lines = settings.read_bytes().splitlines(keepends=True)
        plain = (
            line for line in lines if not re.search(rb"@|\\[x0-7]", line.replace(rb"\\", b"/"))
        )
        settings.write_bytes(b"".join(plain))


def _snapshot(path: Path) -> bytes:
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            return database.serialize()
    except sqlite3.Error as error:
        raise MammoscopeError(f"{path} cannot be read: {error}") from error
