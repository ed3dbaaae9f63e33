"""The data folder as one ZIP file, and back."""

from __future__ import annotations

import contextlib
import datetime
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from pathlib import Path

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.workstation import cache
from cad_core.workstation.disk import private_folder

_SIGNATURE = b"Mammoscope backup 1"


def back_up(home: Path, archive: Path, progress: Progress = no_progress) -> None:
    """All but the cache. It is safe while a window is open."""
    if archive.resolve().is_relative_to(home.resolve()):
        raise MammoscopeError("A backup belongs outside the data folder.")
    files = [
        path
        for path in sorted(home.rglob("*"))
        if path.is_file() and not path.is_relative_to(home / cache.FOLDER)
        if not path.name.endswith("-journal")
    ]
    with (
        staged(archive, private=True) as draft,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as zipped,
    ):
        zipped.comment = _SIGNATURE
        for done, path in enumerate(files):
            progress(done, len(files))
            name = path.relative_to(home).as_posix()
            if path.suffix == ".sqlite":
                zipped.writestr(name, _snapshot(path), zipfile.ZIP_DEFLATED)
            else:
                with contextlib.suppress(FileNotFoundError):  # sent or expired meanwhile
                    zipped.write(path, name)


def restore(home: Path, archive: Path) -> Path | None:
    """Returns where the data folder's former contents now are, if it had any."""
    home = home.resolve()
    draft = Path(tempfile.mkdtemp(prefix=f".{home.name}", dir=private_folder(home.parent)))
    try:
        with zipfile.ZipFile(archive) as zipped:
            if zipped.comment != _SIGNATURE:
                raise MammoscopeError(f"{archive} is not a backup that this Mammoscope can read")
            zipped.extractall(draft)
        for path in draft.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        former = None
        if home.exists() and any(home.iterdir()):
            now = datetime.datetime.now()
            former = home.rename(home.with_name(f"{home.name}-before-{now:%Y%m%d-%H%M%S}"))
        elif home.exists():
            home.rmdir()
        draft.rename(home)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise MammoscopeError(f"{archive} is damaged or is not a backup: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return former


def _snapshot(path: Path) -> bytes:
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            return database.serialize()
    except sqlite3.Error as error:
        raise MammoscopeError(f"{path} cannot be read: {error}") from error
