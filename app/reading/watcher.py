"""Keeps the worklist in step with the received images and the watched folder.

It polls, since shared folders send no notice of changes.
"""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.jobs import Jobs
from app.reading.library import Library, Listing
from app.workstation.preferences import Preferences
from cad_core.errors import Progress, UnreadableFile
from cad_core.imaging.files import NotAnImage, Stamp, walk
from cad_core.workstation.inbox import Inbox

POLL_MS = 3000

_Look = tuple[Listing | None, set[Path]]
"""Any news, and the folders of studies that are still arriving."""


class Watcher(QObject):
    def __init__(self, library: Library, preferences: Preferences) -> None:
        super().__init__(library)
        self._library, self._preferences = library, preferences
        self.jobs = Jobs("Watching", 1, self)
        self._last: set[Stamp] = set()
        self._listed: dict[str, Stamp] = {}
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

    def _look(self, inbox: Inbox, watched: str, progress: Progress) -> _Look:
        """A watched file is read once it has stopped growing; a received one is always whole."""
        errors: list[UnreadableFile] = []
        received, partial_folders = _stamps(inbox.folder, []), inbox.partial_folders()
        now = (_stamps(Path(watched), errors) if watched else {}) | received
        new = {
            path: stamp
            for path, stamp in now.items()
            if self._listed.get(path) != stamp and (path in received or stamp in self._last)
        }
        complaints, self._complaints = self._complaints, set(map(str, errors))
        errors = [error for error in errors if str(error) not in complaints]
        gone, listing = self._listed.keys() - now.keys(), None
        if new or gone or errors:
            listing = self._library.list_files([*map(Path, new)], progress, {*map(Path, gone)})
            found = listing.found
            found.errors = errors + [e for e in found.errors if not isinstance(e, NotAnImage)]
        self._last = set(now.values())
        self._listed = {path: s for path, s in (self._listed | new).items() if path not in gone}
        return listing, partial_folders

    def _take(self, look: _Look) -> None:
        library, (listing, partial_folders) = self._library, look
        was, library.partial_folders = library.partial_folders, partial_folders
        if listing:
            library.add(listing)
        elif partial_folders != was:
            library.changed.emit()


def _stamps(folder: Path, errors: list[UnreadableFile]) -> dict[str, Stamp]:
    """Without files that went while the folder was being listed."""
    return {
        stamp.path: stamp
        for _, stamp in walk(folder, errors)
        if stamp.changed_ns and not stamp.path.upper().endswith(f"{os.sep}DICOMDIR")
    }
