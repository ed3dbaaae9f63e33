"""Slow work on worker threads. A cancelled job's result is dropped, however late it comes."""

import logging
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from app.sidecar import Unexpected
from cad_core.errors import Cancelled, MammoscopeError, Progress

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    key: Hashable
    cancelled: bool = False
    share_done: float = 0.0


class Jobs(QObject):
    """Jobs of one kind. A new job supersedes the one with the same key."""

    _finished = Signal(object, object, object)
    changed = Signal()

    def __init__(self, title: str, threads: int, parent: QObject) -> None:
        super().__init__(parent)
        self.title = title
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=title)
        self._open: dict[Hashable, _Job] = {}
        self._ended, self._is_closed = 0, False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._open

    @property
    def busy(self) -> bool:
        return bool(self._open)

    @property
    def share_done(self) -> float:
        """Of all jobs since the last idle moment."""
        done = self._ended + sum(job.share_done for job in self._open.values())
        return done / max(1, self._ended + len(self._open))

    def submit[T](
        self,
        key: Hashable,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[MammoscopeError], None],
    ) -> None:
        """`work` runs on a worker; `done` or `failed` then runs on the GUI thread."""
        if self._is_closed:
            return
        self.cancel(key)
        if not self._open:
            self._ended = 0
        job = self._open[key] = _Job(key)

        def progress(steps: int, total: int) -> None:
            if job.cancelled:
                raise Cancelled
            job.share_done = steps / max(1, total)

        def run() -> None:
            try:
                progress(0, 1)
                self._finished.emit(job, done, work(progress))
            except Cancelled:
                pass
            except MammoscopeError as error:
                self._finished.emit(job, failed, error.with_traceback(None))
            except Exception as error:
                # The error's own words are left out: they may quote a patient's file.
                kind, words, stack = Unexpected.of(error).args
                _log.error("%s in %s\n%s", kind, self.title, stack)
                self._finished.emit(job, failed, MammoscopeError(f"unexpected {kind}: {words}"))

        self._pool.submit(run)
        self.changed.emit()

    def cancel(self, key: Hashable) -> None:
        if job := self._open.pop(key, None):
            job.cancelled = True
            self.changed.emit()

    def cancel_all(self) -> None:
        for key in list(self._open):
            self.cancel(key)

    def close(self, finish: bool = False) -> None:
        """With `finish`, the work is done first, though no result is delivered.

        Later jobs are dropped: whatever hears of the cancelling may ask for another.
        """
        self._is_closed = True
        if finish:
            self._pool.shutdown()
        self.cancel_all()
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, job: _Job, callback: Callable[[Any], None], outcome: object) -> None:
        if not job.cancelled:
            del self._open[job.key]
            self._ended += 1
            callback(outcome)
            self.changed.emit()
