"""Keeps the worklist in step with the received images and the watched folder.

It polls, since shared folders send no notice of changes.
"""

from __future__ import annotations

import contextlib
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.jobs import Jobs
from app.reading.library import Library, Listing, list_files
from app.workstation.preferences import Preferences
from cad_core.errors import Progress, UnreadableFile
from cad_core.imaging.files import NotAnImage, walk
from cad_core.workstation.inbox import Inbox

POLL_MS = 3000

_Stamps = dict[Path, tuple[int, int]]


class Watcher(QObject):
    def __init__(self, library: Library, preferences: Preferences) -> None:
        super().__init__(library)
        self._library, self._preferences = library, preferences
        self.jobs = Jobs("Watching", 1, self)
        self._last: _Stamps = {}
        self._listed: _Stamps = {}
        self._complaints: set[str] = set()
        self.timer = QTimer(self, interval=POLL_MS)
        self.timer.timeout.connect(self.poll)
        self.timer.start()
        self.poll()

    def poll(self) -> None:
        if not self.jobs.busy:
            settings = self._preferences.now
            inbox = Inbox(self._preferences.home, settings.retention)
            look = partial(self._look, inbox, settings.watched_folder)
            self.jobs.submit("poll", look, self._take, self._library.report)

    def _look(
        self, inbox: Inbox, watched: str, progress: Progress
    ) -> tuple[Listing, set[Path], set[Path]]:
        """A watched file is read once it has stopped growing; a received one is always whole."""
        errors: list[UnreadableFile] = []
        received, partial_folders = _stamps(inbox.folder, []), inbox.partial_folders()
        now = (_stamps(Path(watched), errors) if watched else {}) | received
        new = {
            path: stamp
            for path, stamp in now.items()
            if self._listed.get(path) != stamp
            and (path in received or self._last.get(path) == stamp)
        }
        complaints, self._complaints = self._complaints, set(map(str, errors))
        errors = [error for error in errors if str(error) not in complaints]
        listing = list_files(list(new), progress)
        listing[0].errors = errors + [e for e in listing[0].errors if not isinstance(e, NotAnImage)]
        gone = self._listed.keys() - now.keys()
        self._last = now
        self._listed = {path: s for path, s in (self._listed | new).items() if path not in gone}
        return listing, gone, partial_folders

    def _take(self, outcome: tuple[Listing, set[Path], set[Path]]) -> None:
        listing, gone, partial_folders = outcome
        library, (found, headers, marks) = self._library, listing
        is_news = headers or marks or found.errors or partial_folders != library.partial_folders
        library.partial_folders = partial_folders
        if gone:
            library.forget(gone)
        if is_news:
            library.add(listing)


def _stamps(folder: Path, errors: list[UnreadableFile]) -> _Stamps:
    stamps = {}
    for path in walk(folder, errors):
        with contextlib.suppress(OSError):  # it went while the folder was being listed
            status = path.stat()
            if path.name.upper() != "DICOMDIR":
                stamps[path] = status.st_size, status.st_mtime_ns
    return stamps
