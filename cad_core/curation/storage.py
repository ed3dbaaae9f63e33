"""Writing so that a kill, a full disk or a second window leaves the earlier state whole."""

import contextlib
import os
import re
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path

from cad_core.errors import MammoscopeError

DRAFT_SUFFIX = ".partial"
_WAIT_S = 20


@contextlib.contextmanager
def transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, and on disk by the end of the block."""
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=_WAIT_S)) as database, database:
            if write:
                database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
    except sqlite3.Error as error:
        raise MammoscopeError(f"{path} cannot be used: {error}") from error


def open_database(path: Path, version: int, schema: str) -> None:
    """Makes the file, for its owner's eyes only, unless it is there. Refuses a newer one."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
    except OSError as error:
        raise MammoscopeError(f"{path} cannot be used: {error}") from error
    with transaction(path) as database:
        found = database.execute("PRAGMA user_version").fetchone()[0]
        refuse_newer(path, found, version)
        if not found:
            database.executescript(
                f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT;"
            )


def erase_freed_pages(path: Path) -> None:
    """Copies of deleted rows may stay in the file's slack until it is written anew."""
    with transaction(path) as database:
        database.executescript("VACUUM")


def refuse_newer(path: Path, found: int, known: int) -> None:
    if found > known:
        raise MammoscopeError(f"{path} was written by a newer Mammoscope: update to open it")


@contextlib.contextmanager
def staged(target: Path, private: bool = False, aside: Path | None = None) -> Iterator[Path]:
    """A hidden name to write a file or a folder under, which becomes `target` once it is on disk.

    With `private` it is a file, and it and any new folders above it are for their owner alone.
    What was at `target` is moved to `aside`, if that is given.
    """
    draft = target.with_name(f"{_draft_prefix(target)}{uuid.uuid4().hex[:8]}{DRAFT_SUFFIX}")
    try:
        make_folder(target.parent, private)
        if private:
            draft.touch(0o600, exist_ok=False)
        yield draft
        for each in (*draft.rglob("*"), draft):
            _sync(each)
        if aside:
            target.rename(aside)
        elif draft.is_dir() and target.is_dir():
            target.rmdir()
        draft.replace(target)
        _sync(target.parent)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        raise MammoscopeError(f"{target} was not written: {cause}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with contextlib.suppress(OSError):
            draft.unlink()


def drafts_of(target: Path) -> list[Path]:
    """What `staged` is writing for it, or was when it was killed."""
    name = re.compile(rf"{re.escape(_draft_prefix(target))}\w+{re.escape(DRAFT_SUFFIX)}")
    return [each for each in target.parent.glob(f".*{DRAFT_SUFFIX}") if name.fullmatch(each.name)]


def make_folder(folder: Path, private: bool) -> Path:
    """With its parents. Those that are there keep their permissions."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(0o700 if private else 0o777, exist_ok=True)
            _sync(each.parent)
    return folder


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MammoscopeError(f"{folder} is there already: give a new or empty folder")


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:80]}."


def _sync(path: Path) -> None:
    is_folder = path.is_dir()
    if os.name == "posix" or not is_folder:  # Windows cannot open a folder, and journals its own
        handle = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
