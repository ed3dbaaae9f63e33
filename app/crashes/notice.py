"""Crashes of the window: told at once if it lives on, and at the next start if it does not."""

import contextlib
import faulthandler
import logging
import sys
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from app.crashes.log import keep, log_folder, watch_for_crashes
from app.forms.notice import Notice
from app.widgets import pop_up
from cad_core.workstation.disk import private_folder

_ADVICE = "Check that your last work was kept, and give the log to IT."


class _Messenger(QObject):
    """Errors come on any thread, and in the middle of painting."""

    told = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.told.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def _show(self, message: str) -> None:
        pop_up(Notice(self._window, "Something went wrong", message, _ADVICE))


class _JobFailures(logging.Handler):
    """The page that started a job says that it failed; this only keeps the stack."""

    def emit(self, record: logging.LogRecord) -> None:
        keep(record.getMessage())


@contextlib.contextmanager
def watching(window: QWidget) -> Iterator[None]:
    tell = _Messenger(window).told.emit
    for stack in _left_by_crashes():
        tell(f"Mammoscope closed unexpectedly last time. {keep(stack)}")
    # A crash in a driver or library leaves no chance to make a file, so it is made beforehand.
    path = private_folder(log_folder()) / f"{uuid.uuid4().hex}.running"
    with _lock(path):
        with path.open("w") as file:
            faulthandler.enable(file)
            watch_for_crashes(tell)
            threading.excepthook = lambda it: sys.excepthook(*it[:3])  # type: ignore[arg-type]
            logging.getLogger("app").addHandler(_JobFailures(logging.ERROR))
            yield
            faulthandler.disable()
        path.unlink(missing_ok=True)


def _left_by_crashes() -> Iterator[str]:
    """An empty file is from a window that was killed or logged out."""
    for path in log_folder().glob("*.running"):
        with _lock(path) as is_abandoned:
            if is_abandoned:
                stack = path.read_text(errors="replace")
                path.unlink()
                yield from filter(None, [stack])


@contextlib.contextmanager
def _lock(path: Path) -> Iterator[bool]:
    """True unless a living process holds it."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    yield lock.tryLock(0)
    lock.unlock()
