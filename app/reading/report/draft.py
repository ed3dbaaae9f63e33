"""The open study's report as it is being written: saved at each change, with undo."""

import datetime
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from app.reading.film import Film, Proposal
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study
from cad_core.reporting.report import Lesion, Mark, Report, can_link
from cad_core.reporting.store import ReportStore, Status

Change = Callable[[Report], Report]


class Draft(QObject):
    changed = Signal()
    status_changed = Signal()
    failed = Signal(object)

    def __init__(self, store: ReportStore, give_way: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._give_way = store, give_way
        self.noting = Jobs("Noting", 1, self)
        self._statuses, self._covered = store.statuses(), store.covered()
        self.open(None)

    def open(self, study: Study | None) -> None:
        self.study, self.report = study, Report()
        self.viewed: dict[str, str] = {}
        self.compared: set[datetime.date] = set()
        self.proposal: Proposal | None = None
        """The model's mark that is selected."""
        self._selected_id: str | None = None
        self._undo: list[Report] = []
        self._redo: list[Report] = []
        self._typing_in = ""
        self.unsigned_addendum = ""
        """Kept while the study is open, so that the reader can go back to the images."""

        def read(study: Study) -> None:
            self.report, self.viewed = self._store.report(study.id), self._store.viewed(study.id)
            self.compared = self._store.compared(study.id)

        self._try(read)

    @property
    def selected(self) -> Lesion | None:
        return self.report.lesion(self._selected_id)

    @property
    def linkable(self) -> list[Lesion]:
        lesion = self.selected
        return [each for each in self.report.lesions if lesion and can_link(lesion, each)]

    @property
    def partner(self) -> Lesion | None:
        """The finding that the selected one can be linked with, if there is just one."""
        return self.linkable[0] if len(self.linkable) == 1 else None

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def marks_on(self, film: Film, any_frame: bool = False) -> list[tuple[int, Lesion, Mark]]:
        """With each finding's number."""
        return [
            (number, lesion, mark)
            for number, lesion in enumerate(self.report.lesions, 1)
            for mark in lesion.marks
            if mark.image_id == film.header.id
            and (any_frame or mark.digest == film.mammogram.digest)
        ]

    def verdict(self, proposal: Proposal) -> str:
        """What the reader has made of one of the model's marks, if anything."""
        if self.accepted_as(proposal):
            return "accepted"
        return "rejected" * any(m.is_of(*proposal.origin) for m in self.report.rejected)

    def select(self, lesion_id: str | None = None, proposal: Proposal | None = None) -> None:
        if proposal and (lesion := self.accepted_as(proposal)):
            lesion_id, proposal = lesion.id, None
        self._selected_id, self.proposal = lesion_id, proposal
        self.changed.emit()

    def edit(self, change: Change, typing_in: str = "") -> bool:
        """Successive changes by typing in one field are undone as one."""
        before = self.report
        is_saved = self._save(change)
        if self.report.signature != before.signature or self.report.addenda != before.addenda:
            self._undo, self._redo = [], []
        elif self.report != before:
            if not typing_in or typing_in != self._typing_in:
                self._undo.append(before)
            self._redo, self._typing_in = [], typing_in
        self.changed.emit()
        return is_saved

    def write(self, field: str, text: str) -> None:
        self.edit(lambda report: replace(report, **{field: text}), field)

    def describe(self, **fields: Any) -> None:
        if lesion := self.selected:
            self.edit(lambda report: report.with_lesion(lesion.id, **fields))

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def status(self, study: Study) -> Status:
        if self.came_late(study):
            return Status.UNREAD
        return self._statuses.get(study.id, Status.UNREAD)

    def came_late(self, study: Study) -> list[Header]:
        """The images that arrived after signing. An addendum takes them in."""
        covered = self._covered.get(study.id)
        return [image for image in study.mammograms if image.id not in covered] if covered else []

    def set_status(self, status: Status) -> None:
        if not self.report.signature:
            self._try(lambda study: self._store.set_status(study, status))
            self.reread_statuses()

    def note_viewed(self, film: Film) -> None:
        """A stack counts once every frame of it has been on screen."""
        film.frames_seen.add(film.mammogram.frame)
        is_whole = len(film.frames_seen) == film.header.frames
        if is_whole and self.viewed.get(film.header.id) != film.digest:
            self.viewed[film.header.id] = film.digest
            self._note(self._store.note_viewed, film.header, film.digest)

    def note_compared(self, date: datetime.date) -> None:
        if date not in self.compared:
            self.compared.add(date)
            self._note(self._store.note_compared, date)

    def accepted_as(self, proposal: Proposal) -> Lesion | None:
        marks = self.marks_on(proposal.film)
        return next((each for _, each, m in marks if m.is_of(*proposal.origin)), None)

    def _note(self, write: Callable[..., None], *what: object) -> None:
        """On a worker: to flush four views' notes to disk would hold up their first paint."""

        def work(study: Study, _: Progress) -> None:
            self._give_way()
            write(study, *what)

        def failed(error: MammoscopeError) -> None:
            self.failed.emit(MammoscopeError(f"Not saved: {error}"))

        if study := self.study:
            self.noting.submit(object(), partial(work, study), lambda _: None, failed)

    def _travel(self, source: list[Report], sink: list[Report]) -> None:
        before = self.report

        def change(stored: Report) -> Report:
            if stored != before:
                raise MammoscopeError("The report was changed in another window.")
            return source[-1]

        if source and self._save(change):
            source.pop()
            sink.append(before)
            self._typing_in = ""
            self.changed.emit()

    def _save(self, change: Change) -> bool:
        def save(study: Study) -> None:
            was, self.report = self.report, self._store.update(study, change)
            if (self.report.signature, self.report.addenda) != (was.signature, was.addenda):
                self.reread_statuses()

        return self._try(save)

    def reread_statuses(self) -> None:
        try:
            self._statuses, self._covered = self._store.statuses(), self._store.covered()
        except MammoscopeError as error:
            self.failed.emit(error)
        self.status_changed.emit()

    def _try(self, work: Callable[[Study], object]) -> bool:
        if self.study is None:
            return False
        try:
            work(self.study)
        except MammoscopeError as error:
            self.failed.emit(MammoscopeError(f"Not saved: {error}"))
            return False
        return True
