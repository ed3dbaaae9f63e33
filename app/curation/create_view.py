"""Creating a data set, or adding to one: the form, and a preview of what it would give."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from app.curation.create_form import CreateForm, typed_path
from app.curation.open_studies import from_open_studies
from app.curation.parts import Counts, form_and_outcome
from app.curation.pictures import PictureView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.widgets import STRETCH, button, column, label, row, to_image
from cad_core.curation import building
from cad_core.curation.dataset import DataSet
from cad_core.curation.sources.find import find_sources
from cad_core.curation.sources.source import Found
from cad_core.curation.storage import refuse_occupied
from cad_core.curation.words import counted
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.resample import resize
from cad_core.imaging.studies import Study
from cad_core.learning.tfrecords import read_records
from cad_core.reporting.store import ReportStore

_TYPING_MS = 400
_SAMPLES, _SAMPLE_PX = 7, 128
_ERRORS_SHOWN = 3
_INVITATION = (
    "Choose a CBIS-DDSM or MIAS download, a folder with a CSV or Excel table, folders named by"
    " class, or TFRecords. Counts and sample patches appear here before anything is written."
)


class CreateView(QWidget):
    def __init__(self, workspace: Workspace, open_studies: Callable[[], Sequence[Study]]) -> None:
        super().__init__()
        self._workspace, self._open_studies = workspace, open_studies
        self._adding_to: DataSet | None = None
        self._found: Found | None = None
        self._is_previewed = False
        self._estimate, self._problem = 0, ""
        self.jobs = Jobs("Previewing", 1, self)
        self.form, self._title = CreateForm(), label(role="title")
        self.build = button("Build", self._build, "primary")
        self.summary, self.counts = label(), Counts()
        self.notes, self.problem = label(role="caution"), label(role="fault")
        self._classes, self._samples = label(role="quiet"), PictureView()
        left = column(self._title, self.form, row(STRETCH, self.build), STRETCH, spacing=16)
        words = self.summary, self.problem, self.counts, self.notes, self._classes
        right = column(*words, self._samples, STRETCH, grows=self._samples)
        self.setLayout(form_and_outcome(left, right))
        self.typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self.typing.timeout.connect(self._preview)
        self.form.source_changed.connect(self._forget_source)
        self.form.recipe_changed.connect(self._forget_preview)

    def begin(self, adding_to: DataSet | None) -> None:
        self._adding_to = adding_to
        self._title.setText("Add studies" if adding_to else "New data set")
        self.form.begin(adding_to, bool(self._open_studies()))
        self._forget_source()

    def refresh(self) -> None:
        self.build.setEnabled(self._is_previewed and not self._workspace.working.busy)
        is_named = self._workspace.is_named
        self.form.show_paths(is_named)
        self.problem.setText(self._workspace.telling(self._problem))
        if self._found and self._is_previewed:
            where = f" in {self._found.layout}" if is_named else ""
            images = counted(len(self._found.sources), "image")
            split = " The split that it gives is kept." * any(s.split for s in self._found.sources)
            self.summary.setText(f"{images}{where}: about {self._estimate:,} patches.{split}")
        for line in (self.problem, self.notes, self._classes):
            line.setVisible(bool(line.text()))
        self._samples.setVisible(self._samples.picture is not None)

    def showEvent(self, event: QShowEvent) -> None:
        """Studies may have been opened and outcomes entered since the preview."""
        if not event.spontaneous():
            box = self.form.open_studies
            box.setEnabled(box.isChecked() or bool(self._open_studies()))
            if box.isChecked():
                self._forget_source()

    def _forget_source(self) -> None:
        self._found = None
        self._forget_preview()

    def _forget_preview(self) -> None:
        self.jobs.cancel_all()
        self._is_previewed, self._problem = False, ""
        self.summary.setText(_INVITATION)
        self.counts.fill([])
        self._samples.put(None)
        for line in (self.notes, self._classes):
            line.clear()
        self.typing.start()
        self.refresh()

    def _preview(self) -> None:
        path, known, adding_to = typed_path(self.form.source), self._found, self._adding_to
        studies = self._open_studies() if self.form.open_studies.isChecked() else None
        home = self._workspace.log.path.parent
        try:
            recipe, options = self.form.recipe, self.form.options
        except MammoscopeError as error:
            self._refuse(error)
            return

        def work(progress: Progress) -> tuple[Found, list[list[str]], building.Preview]:
            found = known or (
                find_sources(path, options, read_records, progress)
                if path and studies is None
                else from_open_studies(studies or (), ReportStore(home), options, progress)
            )
            counts = building.plan(found, recipe, adding_to.places() if adding_to else {})
            return found, counts, building.preview(found, recipe, self._workspace.log, progress)

        if path or studies:
            self.summary.setText("Looking…")
            self.jobs.submit("preview", work, lambda outcome: self._show(*outcome), self._refuse)

    def _show(self, found: Found, counts: list[list[str]], preview: building.Preview) -> None:
        self._found, self._is_previewed, self._estimate = found, True, preview.estimate
        self.counts.fill(counts)
        self.notes.setText("\n".join(dict.fromkeys([*found.notes, *preview.remarks])))
        if found.errors:
            first = map(str, found.errors[:_ERRORS_SHOWN])
            self._problem = "\n".join([f"{len(found.errors):,} cannot be read:", *first])
        if preview.samples:
            self._classes.setText(f"A row of each class: {', '.join(preview.samples)}")
            sheet = np.vstack([_strip(patches) for patches in preview.samples.values()])
            self._samples.setMaximumSize(*sheet.shape[::-1])
            self._samples.put(to_image(sheet))
        self.refresh()

    def _refuse(self, error: MammoscopeError) -> None:
        self.summary.setText("This cannot be built as it is.")
        self._problem = str(error)
        self.refresh()

    def _build(self) -> None:
        if not (folder := typed_path(self.form.folder)) or not self._found:
            self._workspace.fail(MammoscopeError("Say which folder to save the data set in."))
            return
        try:
            if not self._adding_to:
                refuse_occupied(folder)
        except MammoscopeError as error:
            self._workspace.fail(error)
        else:
            self._workspace.create(folder, self.form.recipe, self._found)


def _strip(patches: list[np.ndarray]) -> np.ndarray:
    spread = patches[:: max(1, len(patches) // _SAMPLES)][:_SAMPLES]
    strip = np.hstack([np.pad(resize(each, _SAMPLE_PX, _SAMPLE_PX), 2) for each in spread])
    return np.pad(strip, ((0, 0), (0, (_SAMPLES - len(spread)) * len(strip))))
