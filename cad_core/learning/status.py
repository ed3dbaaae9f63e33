"""How a run stands, and asking it to stop, from another process. Needs no TensorFlow."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec import Struct

from cad_core.errors import Cancelled, MammoscopeError
from cad_core.learning.runs import Record, read_json, record_files, write_json

STATUS_FILE, _LOCK_FILE, _STOP_FILE = "status.json", "run.lock", "stop"
_WATCHER_S = 2
"""A watcher holds the lock for an instant each time that it looks."""


class State(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    KILLED = "killed"
    FAILED = "failed"
    FINISHED = "finished"


class Wanted(NamedTuple):
    """ImageNet weights that could not be had."""

    part: str
    repository: str


class MissingWeights(MammoscopeError):
    def __init__(self, message: str, wanted: Wanted) -> None:
        super().__init__(message)
        self.wanted = wanted


class _Written(Struct):
    state: State
    message: str = ""
    wanted: Wanted | None = None


@dataclass(frozen=True)
class Status:
    state: State
    message: str
    """What a running run is doing, or why one failed."""
    records: dict[str, Record]
    """By sub-folder, in the order they were trained; under "." in a run of one model."""
    wanted: Wanted | None = None
    """If that is why it failed."""

    @property
    def latest(self) -> Record | None:
        return next(reversed(self.records.values()), None)

    @property
    def minutes_left(self) -> float | None:
        """For the model now in training, without its export."""
        return self.latest.minutes_left if self.latest else None


def read_status(run: Path) -> Status:
    """A run that has not yet begun counts as stopped."""
    written = _Written(State.STOPPED)
    if (run / STATUS_FILE).exists():
        written = read_json(run / STATUS_FILE, _Written)
    if written.state is State.RUNNING:
        with contextlib.suppress(Timeout), FileLock(run / _LOCK_FILE, timeout=0):
            written = read_json(run / STATUS_FILE, _Written)  # It may have ended just now.
            if written.state is State.RUNNING:
                written = _Written(State.KILLED)
    folders = [file.parent for file in record_files(run)]
    records = {str(folder.relative_to(run)): Record.read(folder) for folder in folders}
    return Status(written.state, written.message, records, written.wanted)


def request_stop(run: Path) -> None:
    """The run saves a checkpoint after its present step, and ends."""
    (run / _STOP_FILE).touch()


def is_stop_requested(folder: Path) -> bool:
    """`folder` is a run's, or one of its sub-folders."""
    return any(
        (run / _STOP_FILE).exists() and (run / STATUS_FILE).exists()
        for run in (folder, folder.parent)
    )


@contextlib.contextmanager
def claimed(run: Path) -> Iterator[None]:
    """For one process at a time. The system lets go of the lock if that process dies."""
    run.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(run / _LOCK_FILE).acquire(_WATCHER_S)
    except Timeout as error:
        raise MammoscopeError(f"{run} is being trained by another process") from error
    with lock:
        yield


@contextlib.contextmanager
def watched(run: Path) -> Iterator[Callable[[str], None]]:
    """Keeps the status of a claimed run. Gives a function that says what the run is doing."""

    def write(state: State, message: str = "", wanted: Wanted | None = None) -> None:
        write_json(run / STATUS_FILE, _Written(state, message, wanted))

    (run / _STOP_FILE).unlink(missing_ok=True)
    write(State.RUNNING, "Starting")
    try:
        yield lambda doing: write(State.RUNNING, doing)
    except Cancelled, KeyboardInterrupt:
        write(State.STOPPED)
        raise
    except Exception as error:
        wanted = error.wanted if isinstance(error, MissingWeights) else None
        write(State.FAILED, str(error) or type(error).__name__, wanted)
        raise
    write(State.FINISHED)
