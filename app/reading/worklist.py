"""The list of patients and their studies."""

from __future__ import annotations

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QVBoxLayout, QWidget

from app import theme
from app.reading.exam import Exam
from app.reading.library import Library
from app.widgets import table
from cad_core.imaging.studies import Study


class Worklist(QWidget):
    def __init__(self, library: Library, exam: Exam) -> None:
        super().__init__()
        self._library, self._exam = library, exam
        self._studies: list[Study] = []
        self._current: Study | None = None
        self.table = table("Patient", "Study")
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("4 images, prior") + 18)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.table)
        self.table.currentItemChanged.connect(self._open)
        library.changed.connect(self._refresh)
        exam.changed.connect(self._refresh)

    def step(self, by: int) -> None:
        row = self.table.currentIndex().row() + by
        if 0 <= row < len(self._studies):
            self._exam.open(self._studies[row])

    def _open(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._exam.open(self._studies[self.table.indexOfTopLevelItem(item)])

    def _refresh(self) -> None:
        study = self._exam.study
        if self._studies is self._library.studies and self._current is study:
            return
        self.table.blockSignals(True)
        if self._studies is not self._library.studies:
            self._studies = self._library.studies
            self.table.clear()
            self.table.addTopLevelItems([_row(each) for each in self._studies])
        self._current = study
        keys = [each.key for each in self._studies]
        row = keys.index(study.key) if study and study.key in keys else -1
        self.table.setCurrentIndex(self.table.model().index(row, 0))
        self.table.blockSignals(False)


def _row(study: Study) -> QTreeWidgetItem:
    patient, count = study.patient, len(study.images)
    second = patient.id if patient.name else patient.issuer
    # Qt shows a line separator as a new line, where it would show a line feed as a space.
    item = QTreeWidgetItem(
        [
            f"{patient.title}\u2028{second}",
            f"{study.date or 'No date'}\u2028{count} image{'s' * (count > 1)}"
            + ", prior" * study.is_prior,
        ]
    )
    item.setForeground(1, QColor(theme.CAUTION if study.is_prior else theme.QUIET))
    return item
