"""The open data set, the reader at work on it, and the slow things that are done to it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from app.curation import CURATOR_SETTING
from app.curation.recent import recent_data_sets, remember_data_set
from app.identity import told
from app.jobs import Jobs
from app.workstation.preferences import Preferences
from cad_core.curation import building, relinking
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.log import DecisionLog
from cad_core.curation.recipe import Recipe
from cad_core.curation.review import Review
from cad_core.curation.sources.source import Found
from cad_core.errors import MammoscopeError, Progress, UnreadableFile


class Workspace(QObject):
    changed = Signal()
    opened = Signal()
    built = Signal()

    def __init__(
        self, log: DecisionLog, settings: QSettings, preferences: Preferences, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.log, self.settings, self.preferences = log, settings, preferences
        self.dataset: DataSet | None = None
        self.review: Review | None = None
        """None while it is being read, so that no verdict is given on a stale picture."""
        self.uncut = 0
        self.sources = relinking.SourceCheck([], [])
        self.messages: list[str] = []
        self.has_failed = False
        self.loading, self.working = Jobs("Opening", 1, self), Jobs("Working", 1, self)
        self.checking = Jobs("Checking the source files", 1, self)
        self._contents: Contents | None = None
        preferences.changed.connect(self.changed)

    @property
    def is_named(self) -> bool:
        """False while identity is hidden. A file's name or a note may be the patient's."""
        return not self.preferences.now.teaching

    def telling(self, problem: str) -> str:
        return told(problem, self.preferences)

    @property
    def last_folder(self) -> Path | None:
        return next(iter(recent_data_sets(self.settings)), None)

    def tell(self, *messages: str) -> None:
        self.messages, self.has_failed = list(messages), False
        self.changed.emit()

    def fail(self, *errors: MammoscopeError) -> None:
        self.messages, self.has_failed = [str(error) for error in errors], True
        self.changed.emit()

    def save(self, change: Callable[[], object]) -> None:
        """Nothing is shown as decided until it is on disk."""
        try:
            change()
        except MammoscopeError as error:
            self.fail(MammoscopeError(f"Not saved: {error}"))
        else:
            self.changed.emit()

    def run[T](self, title: str, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        self.tell()
        self.working.title = title
        self.working.submit("work", work, done, self.fail)

    def name_reader(self, name: str) -> None:
        if name := " ".join(name.split()):
            known = self.review.readers if self.review else []
            name = next((each for each in known if each.casefold() == name.casefold()), name)
            self.log.curator = name
            self.settings.setValue(CURATOR_SETTING, name)
            self.settings.sync()
            self.changed.emit()

    def open(self, folder: Path) -> None:
        try:
            dataset = DataSet(folder)
        except MammoscopeError as error:
            self.fail(error)
            return
        self.tell()
        self._take(dataset)
        self.opened.emit()

    def reload(self, patches_too: bool = False) -> None:
        """Takes in what the reading screen, other windows and merges have added to the log."""
        if not (dataset := self.dataset):
            return
        if patches_too:
            self._contents = None
        known = self._contents

        def read(progress: Progress) -> tuple[Review, int]:
            contents = known or Contents(dataset)
            contents.hints  # noqa: B018 (worked out here rather than on the GUI thread)
            uncut = building.pending(dataset, contents.entries, self.log)
            return Review(contents, self.log), len(uncut)

        def done(outcome: tuple[Review, int]) -> None:
            self.review, self.uncut = outcome
            self._contents = self.review.contents
            self.changed.emit()

        self.review = None
        self.loading.submit("review", read, done, self.fail)
        self.changed.emit()

    def create(self, folder: Path, recipe: Recipe, found: Found) -> None:
        """Or adds to the data set that is there."""

        def add(progress: Progress) -> tuple[DataSet, list[str]]:
            dataset = DataSet(folder) if DataSet.is_in(folder) else DataSet.create(folder, recipe)
            return dataset, dataset.add(found.sources)

        def added(outcome: tuple[DataSet, list[str]]) -> None:
            self._take(outcome[0])
            self.build()
            self.tell(*outcome[1])

        self.run("Listing images", add, added)

    def build(self) -> None:
        def done(problems: list[UnreadableFile]) -> None:
            self.reload(patches_too=True)
            self.built.emit()
            if problems:
                self.fail(*problems)

        if dataset := self.dataset:
            self.run("Cutting patches", lambda step: building.build(dataset, self.log, step), done)

    def cancel(self) -> None:
        if self.working.busy:
            self.working.cancel_all()
            self.reload(patches_too=True)
            self.tell("Cancelled.")
        self.checking.cancel_all()

    def relink(self, folder: Path) -> None:
        def done(count: int) -> None:
            self._take(dataset)
            self.tell(f"Relinked {count:,} files.")

        dataset = self.opened_dataset
        self.run("Relinking", lambda step: relinking.relink(dataset, folder, step), done)

    @property
    def opened_dataset(self) -> DataSet:
        """For commands that are enabled only while one is open."""
        assert self.dataset
        return self.dataset

    def _take(self, dataset: DataSet) -> None:
        def checked(sources: relinking.SourceCheck) -> None:
            self.sources = sources
            self.changed.emit()

        self.dataset, self.sources, self.uncut = dataset, relinking.SourceCheck([], []), 0
        remember_data_set(self.settings, dataset.folder)
        self.reload(patches_too=True)
        self.checking.submit(
            "sources", lambda step: relinking.check_sources(dataset, step), checked, self.fail
        )
