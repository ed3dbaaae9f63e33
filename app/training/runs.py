"""The runs in the data folder. Each is a process of its own, and is known by its files alone."""

import itertools
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from app.jobs import Jobs
from app.training import FOLDER
from app.training.processes import last_words, launch
from cad_core.curation.dataset import stamp
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import Pack
from cad_core.learning.catalogue import ARCHITECTURES, Settings
from cad_core.learning.jobs import JOB_FILE, Job, run_folder
from cad_core.learning.status import (
    STATUS_FILE,
    State,
    Status,
    is_stop_requested,
    read_status,
    request_stop,
)
from cad_core.workstation.disk import private_folder
from cad_core.workstation.packs import added_names

_LOG_FILE = "messages.txt"
_LOOK_EVERY_MS = 1000


@dataclass(frozen=True)
class Run:
    folder: Path
    job: Job | None
    """None if the folder is damaged."""
    status: Status
    pack: Pack | None = None
    is_starting: bool = False
    is_stopping: bool = False

    @property
    def name(self) -> str:
        return self.folder.stem

    @property
    def is_running(self) -> bool:
        return self.status.state is State.RUNNING

    @property
    def can_stop(self) -> bool:
        """The export that ends a run cannot be stopped."""
        is_exporting = self.status.latest and self.status.latest.done == 1
        return self.is_running and not (self.is_starting or self.is_stopping or is_exporting)


class _Launch(NamedTuple):
    process: subprocess.Popen[bytes]
    status_stamp: str
    """Until this changes, the status is that of the attempt before."""


class Runs(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, home: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._home = home.absolute()
        self._folder = self._home / FOLDER
        self.all: list[Run] = []
        """The newest first."""
        self.jobs = Jobs("Watching the runs", 1, self)
        """One thread, so that a look always follows the change that was asked for before it."""
        self._launches: dict[Path, _Launch] = {}
        self.timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self.timer.timeout.connect(self.look)

    @property
    def running(self) -> Run | None:
        return next((run for run in self.all if run.is_running), None)

    def look(self) -> None:
        if not self.jobs.busy:
            self.jobs.submit("look", lambda _: self._read_all(), self._take, self.failed.emit)

    def start(
        self, data: Path, settings: Settings, weights: str | None, then: Callable[[str], None]
    ) -> None:
        """`then` is given the run's name."""

        def work() -> str:
            out = private_folder(self._folder) / self._free_name(settings.architecture)
            job = Job(data=str(data), out=str(out), settings=settings, weights=weights)
            self._launch(run_folder(out), job)
            return out.name

        self._change(work, then)

    def resume(self, run: Run) -> None:
        self._change(partial(self._launch, run.folder, None))

    def retry(self, run: Run, weights: str | None, from_scratch: tuple[str, ...] = ()) -> None:
        """With another source for the ImageNet weights that it lacked."""
        assert run.job
        parts = *run.job.settings.from_scratch, *from_scratch
        settings = replace(run.job.settings, from_scratch=parts)
        job = replace(run.job, weights=weights, settings=settings)
        self._change(partial(self._launch, run.folder, job))

    def stop(self, run: Run) -> None:
        self._change(partial(request_stop, run.folder))

    def delete(self, run: Run) -> None:
        """Its empty folder keeps the name from a later run, which old figures would then seem to
        be about."""

        def work() -> None:
            for folder in filter(Path.exists, (_pack_folder(run.folder), run.folder)):
                shutil.rmtree(folder)
            run.folder.mkdir()
            self._launches.pop(run.folder, None)

        self._change(work)

    @property
    def is_changing(self) -> bool:
        return "change" in self.jobs

    def _change(
        self, work: Callable[[], object], then: Callable[[str], None] | None = None
    ) -> None:
        """Asked for again before it is done, as by a double click, it is done once."""

        def change(_: object) -> tuple[object, list[Run]]:
            try:
                return work(), self._read_all()
            except OSError as error:
                raise MammoscopeError(f"{error.filename}: {error.strerror}") from error

        def done(outcome: tuple[object, list[Run]]) -> None:
            self._take(outcome[1])
            if then:
                then(str(outcome[0]))

        if not self.is_changing:
            self.jobs.submit("change", change, done, self.failed.emit)

    def _take(self, runs: list[Run]) -> None:
        if runs != self.all:
            self.all = runs
            self.changed.emit()

    def _free_name(self, architecture: str) -> str:
        """Nothing of the data set's, which may be a patient's."""
        title = ARCHITECTURES[architecture].title.partition("/")[0].replace(" + ", "-")
        taken = {*added_names(self._home), *(each.stem for each in self._folder.iterdir())}
        return next(name for n in itertools.count(1) if (name := f"{title} {n}") not in taken)

    def _launch(self, folder: Path, job: Job | None) -> None:
        if job:
            job.write(folder)
        before = stamp(str(folder / STATUS_FILE))
        arguments = "train", "--resume", folder, "--out", _pack_folder(folder)
        self._launches[folder] = _Launch(launch(self._home, folder / _LOG_FILE, *arguments), before)

    def _read_all(self) -> list[Run]:
        jobs = self._folder.glob(f"*.run/{JOB_FILE}")
        newest_first = sorted(jobs, key=lambda file: -file.stat().st_mtime_ns)
        return [self._read(file.parent) for file in newest_first]

    def _read(self, folder: Path) -> Run:
        own = self._launches.get(folder)
        has_ended = own and own.process.poll() is not None
        is_unheard = own and stamp(str(folder / STATUS_FILE)) == own.status_stamp
        try:
            job, status, out = Job.read(folder), read_status(folder), _pack_folder(folder)
            if out.exists() or status.state is State.FINISHED:
                return Run(folder, job, Status(State.FINISHED, "", status.records), Pack.read(out))
        except MammoscopeError as error:
            return Run(folder, None, Status(State.FAILED, str(error), {}))
        if is_unheard and has_ended:
            cause = last_words(folder / _LOG_FILE)
            return Run(folder, job, Status(State.FAILED, cause, status.records))
        if is_unheard:
            starting = Status(State.RUNNING, "Starting", status.records)
            return Run(folder, job, starting, is_starting=True)
        is_stopping = status.state is State.RUNNING and is_stop_requested(folder)
        return Run(folder, job, status, is_stopping=is_stopping)


def _pack_folder(run: Path) -> Path:
    """Not the job's own word, since the data folder may have moved."""
    return run.with_suffix("")
