"""Transfers in the background: retrieving, the receiver, and the outbox with its retries."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QLineEdit

from app.forms.fields import Choice, Lines
from app.jobs import Jobs
from app.reading.library import Library
from app.reading.watcher import Watcher
from app.workstation.preferences import Preferences
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.reporting.store import ReportStore
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.settings import Retention, Server, Station

if TYPE_CHECKING:
    from cad_core.pacs.client import Fetched, Pacs
    from cad_core.pacs.query import Match
    from cad_core.pacs.receiver import Receiver

RETRY_MS = 60_000
_NEWS_MS = 8_000


def connect(server: Server, station: Station, password: str = "") -> Pacs:
    """For a worker, since the import is slow."""
    from cad_core.pacs.client import Pacs

    return Pacs(server, station, password)


def _is_reader_busy() -> bool:
    """Opening a study would close a dialog half filled in, or turn typing into commands."""
    is_typing = isinstance(QApplication.focusWidget(), QLineEdit | Lines | Choice)
    return is_typing or QApplication.activeModalWidget() is not None


class Link(QObject):
    changed = Signal()

    def __init__(self, library: Library, watcher: Watcher, preferences: Preferences) -> None:
        super().__init__(library)
        self._library, self._watcher, self._preferences = library, watcher, preferences
        self.outbox, self._reports = Outbox(preferences.home), ReportStore(preferences.home)
        self.asking, self.retrieving = Jobs("Asking", 2, self), Jobs("Retrieving", 1, self)
        self.jobs = (self.asking, self.retrieving)
        # Neither Esc nor closing the window may lose what the reader has sent.
        self.packing, self.sending = Jobs("Packing", 1, self), Jobs("Sending", 1, self)
        self.listening = Jobs("Listening", 1, self)
        self.server_name = ""
        """The one last used."""
        self.problems: dict[str, str] = {}
        """Why each parcel is still in the outbox."""
        self._receiver: Receiver | None = None
        self._listens_as: tuple[Station, Retention] | None = None
        self._news = ""
        self.retry_timer = QTimer(self, interval=RETRY_MS)
        self.retry_timer.timeout.connect(self.retry)
        self._news_timer = QTimer(self, interval=_NEWS_MS, singleShot=True)
        self._news_timer.timeout.connect(lambda: self.announce(""))
        for jobs in (self.packing, self.sending):
            jobs.changed.connect(self.changed)

    @property
    def news(self) -> str:
        if self.packing.busy or self.sending.busy:
            return "Sending…"
        return f"{len(self.problems)} not sent, to be retried" if self.problems else self._news

    def has_delivered(self, study_id: str) -> bool:
        """Whether a server has confirmed the study's signed report, with every addendum."""
        try:
            return not self._reports.is_unsent(study_id)
        except MammoscopeError:  # the report's own panel has said so
            return False

    def start(self) -> None:
        self._preferences.changed.connect(self._listen)
        self._listen()
        self.retry_timer.start()
        self.retry()

    def close(self) -> None:
        self.retry_timer.stop()
        self.packing.close(finish=True)
        self.sending.close()
        self.listening.close()
        self._stop_receiver()

    def announce(self, news: str) -> None:
        self._news = news
        if news:
            self._news_timer.start()
        self.changed.emit()

    def retrieve(self, server: Server, study: Match, priors: int, opens: bool) -> None:
        settings, library = self._preferences.now, self._library
        inbox = Inbox(self._preferences.home, settings.retention)

        def work(progress: Progress) -> tuple[Fetched, set]:
            fetched = connect(server, settings.station).fetch(study, priors, inbox, progress)
            return fetched, inbox.partial_folders()

        def done(outcome: tuple[Fetched, set]) -> None:
            fetched, library.partial_folders = outcome
            library.report(*fetched.errors)
            if opens and fetched.folders and not _is_reader_busy():
                library.open(fetched.folders)
            elif fetched.folders:
                self.announce("Retrieved into the worklist")
            self._watcher.poll()

        self.retrieving.submit(study.study_uid, work, done, library.report)

    def send(self, label: Parcel, files: Callable[[Progress], Iterable[bytes]]) -> None:
        self.server_name = label.server
        self.packing.submit(
            files,
            lambda _: self.outbox.add(label, files(no_progress)),
            lambda _: self._deliver(),
            lambda error: self._library.report(MammoscopeError(f"Not sent: {error}")),
        )

    def retry(self) -> None:
        if not self.sending.busy and self.outbox.labelled_folders():
            self._deliver()

    def discard(self, parcel: Parcel) -> None:
        self.outbox.remove(parcel)
        self.problems.pop(parcel.id, None)
        self.changed.emit()

    def _deliver(self) -> None:
        home, settings = self._preferences.home, self._preferences.now

        def work(progress: Progress) -> dict[str, str]:
            from cad_core.pacs.client import deliver

            return deliver(home, settings, progress)

        self.sending.submit(work, work, self._delivered, self._library.report)

    def _delivered(self, problems: dict[str, str]) -> None:
        new = [problem for parcel, problem in problems.items() if parcel not in self.problems]
        self._library.report(*(MammoscopeError(f"Not sent yet. {each}") for each in new))
        self.problems = problems
        self.announce("" if problems else "Sent")

    def _listen(self) -> None:
        settings = self._preferences.now
        wanted = (settings.station, settings.retention) if settings.station.listens else None
        if wanted == self._listens_as:
            return
        self._listens_as = wanted

        def work(_: Progress) -> None:
            from cad_core.pacs.receiver import Receiver

            self._stop_receiver()
            if wanted:
                self._receiver = Receiver(wanted[0], Inbox(self._preferences.home, wanted[1]))

        self.listening.submit("receiver", work, lambda _: None, self._library.report)

    def _stop_receiver(self) -> None:
        if self._receiver:
            self._receiver.close()
            self._receiver = None
