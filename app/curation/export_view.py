"""What an export would hold, and the making of it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog

from app.curation.parts import Counts, form_and_outcome
from app.curation.report_view import ReportView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.widgets import STRETCH, button, choice, column, label, row
from cad_core.curation.contents import Contents
from cad_core.curation.export.papers import split_counts
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import HDF5_SUFFIXES, export
from cad_core.curation.review import Review
from cad_core.errors import Progress

_Report = tuple[list[list[str]], list[str], list[str]]
_PRIVACY = (
    "A table of every patch and verdict, and a data sheet, are written with it. Patients and"
    " readers appear under pseudonyms; names, dates, UIDs, paths and notes stay here."
)


class ExportView(ReportView):
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__(workspace, jobs)
        self.form = choice(
            (("One HDF5 file", ".h5"), ("TIFF folders: Tr, Va, Te", "")), self.refresh
        )
        self.balance = QCheckBox("Level the training classes with flips and rotations")
        self.reviewed_only = QCheckBox("Leave out unreviewed patches")
        self.two_classes = QCheckBox("Two classes: normal and abnormal")
        boxes = self.balance, self.reviewed_only, self.two_classes
        for box in boxes:
            box.toggled.connect(self.report_again)
        self.export = button("Export…", self._export, "primary")
        self.counts, self.summary, self.alarms = Counts(), label(), label(role="fault")
        parts = label("Export", "title"), self.form, *boxes, label(_PRIVACY, "quiet")
        left = column(*parts, row(STRETCH, self.export), STRETCH, spacing=14)
        right = column(
            label("It will hold", "heading"),
            self.counts,
            self.summary,
            self.alarms,
            STRETCH,
            spacing=14,
        )
        self.setLayout(form_and_outcome(left, right))

    @property
    def _choices(self) -> Choices:
        boxes = self.balance, self.reviewed_only, self.two_classes
        return Choices(*(box.isChecked() for box in boxes))

    def request(self, review: Review) -> Callable[[], _Report]:
        choices = self._choices

        def count() -> _Report:
            selection = Selection(review, choices)
            return (
                split_counts(selection, with_copies=True),
                selection.summary,
                selection.audit.alarms,
            )

        return count

    def show_report(self, report: _Report) -> None:
        self.counts.fill(report[0])
        self.summary.setText("\n".join(report[1]))
        self.alarms.setText("\n".join(report[2]))

    def _export(self) -> None:
        suffix, dataset = self.form.currentData(), self.workspace.opened_dataset
        title = "Export as HDF5" if suffix else "A new folder for the TIFF files"
        if not (name := QFileDialog.getSaveFileName(self, title, f"patches{suffix}")[0]):
            return
        out, choices, log = Path(name), self._choices, self.workspace.log
        if suffix and out.suffix.lower() not in HDF5_SUFFIXES:
            out = Path(name + suffix)

        def work(progress: Progress) -> str:
            # Read afresh: another window may have given verdicts since this view was opened.
            selection = Selection(Review(Contents(dataset), log), choices)
            export(selection, out, progress)
            return f"Exported. {' '.join(selection.summary[:3])}"

        self.workspace.run("Exporting", work, self.workspace.tell)
