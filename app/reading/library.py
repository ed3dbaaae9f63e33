"""The studies that have been opened, and the files that could not be."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError, Progress, UnreadableFile
from cad_core.imaging.files import Document, Scan
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study, group_studies, without_copies
from cad_core.reporting.dicom.stored_marks import StoredMark, read_marks
from cad_core.reporting.store import ReportStore
from cad_core.workstation.listings import scan_remembering

_MANY_FILES, _LIST_PAINT_S = 200, 0.04


@dataclass(frozen=True)
class Listing:
    """Files that have come or gone, and what the library is with them."""

    found: Scan
    marks: set[StoredMark]
    gone: Collection[Path]
    before: dict[str, Header] | None = None
    """The library's headers, to which `headers` and `studies` add the change."""
    headers: dict[str, Header] = field(default_factory=dict)
    studies: list[Study] = field(default_factory=list)
    first: Study | None = None
    """The one to open, among those that the files belong to."""


class Library(QObject):
    changed = Signal()
    found = Signal(Study)
    """The first study among the files just opened."""

    def __init__(self, store: ReportStore, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self.studies: list[Study] = []
        self.stored_marks: set[StoredMark] = set()
        self.partial_folders: set[Path] = set()
        self.problems: list[str] = []
        self.jobs = Jobs("Reading headers", 1, self)
        self._headers: dict[str, Header] = {}
        """By real path. Workers read it, so it is replaced and never changed."""

    def open(self, paths: Sequence[Path]) -> None:
        self.jobs.submit(tuple(paths), partial(self.list_files, paths), self._show, self.report)

    def list_files(
        self, paths: Sequence[Path], progress: Progress, gone: Collection[Path] = ()
    ) -> Listing:
        """For a worker: to sort thousands of files into studies would stall the window."""
        found = scan_remembering(data_folder(), paths, progress)
        return self._listing(found, _stored_marks(found), gone)

    def add(self, listing: Listing) -> Study | None:
        """To the worklist, without opening anything. Gives the study that might be opened."""
        if listing.before is not self._headers:
            try:
                listing = self._listing(listing.found, listing.marks, listing.gone)
            except MammoscopeError as error:
                self.report(error)
                return None
        self._headers, self.studies = listing.headers, listing.studies
        self.stored_marks |= listing.marks
        self.report(*listing.found.errors)
        return listing.first

    def with_copies(self, study: Study) -> list[Study]:
        """All of this study's patient's, with every file that holds one of their images."""
        return [s for s in group_studies(self._headers.values()) if s.key[0] == study.key[0]]

    def forget(self, paths: Collection[Path]) -> None:
        self.add(Listing(Scan(), set(), paths))

    def report(self, *errors: MammoscopeError) -> None:
        self.problems = list(dict.fromkeys([*self.problems, *map(str, errors)]))
        self.changed.emit()

    def dismiss_problems(self) -> None:
        self.problems = []
        self.changed.emit()

    def _listing(self, found: Scan, marks: set[StoredMark], gone: Collection[Path]) -> Listing:
        before = self._headers
        headers = {real: each for real, each in before.items() if each.path not in gone}
        headers |= {real: each.header for real, each in found.listed.items()}
        studies = self._store.recognised(group_studies(without_copies(headers.values())))
        return Listing(found, marks, gone, before, headers, studies, _first(found, studies))

    def _show(self, listing: Listing) -> None:
        found, first = listing.found, self.add(listing)
        if not (found.listed or listing.marks or found.errors):
            self.report(MammoscopeError("No images were found there."))
        if first and len(found.listed) > _MANY_FILES:
            # To paint a screenful of rows and open a study in one go would stall the window.
            self.jobs.submit(
                "first",
                lambda _: time.sleep(_LIST_PAINT_S),
                lambda _: self.found.emit(first),
                self.report,
            )
        elif first:
            self.found.emit(first)


def _first(found: Scan, studies: list[Study]) -> Study | None:
    """With a mammogram, if any has one."""
    new = {(h.study_uid, h.id) for h in found.headers}
    own = (s for s in studies if any((h.study_uid, h.id) in new for h in s.images))
    first = next(own, None) if new else None
    return first and next((s for s in chain([first], own) if s.mammograms), first)


def _stored_marks(found: Scan) -> set[StoredMark]:
    """A document that holds some is no longer among the errors."""
    marks = set[StoredMark]()
    for document in found.documents:
        try:
            if own := read_marks(document):
                marks |= own
                found.errors = [
                    e for e in found.errors if not (isinstance(e, Document) and e.path == document)
                ]
        except UnreadableFile as error:
            found.errors.append(error)
    return marks
