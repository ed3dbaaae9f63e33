"""The model's side panel: who read the study and where, the legend, and the ranked findings."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHeaderView,
    QSlider,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from app import theme
from app.reading.captions import model_outcome
from app.reading.exam import Exam
from app.reading.marks import Mark, jump_to, marks
from app.reading.report.marking import accept, reject
from app.widgets import button, fill, label, row_of, table, to_image
from cad_core.inference.heatmap import Heat, palette

_VERDICT_SIGNS = {"": "", "accepted": "✓", "rejected": "✗"}


class Legend(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self.setFixedHeight(self.fontMetrics().height() + 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        display, bar = self._exam.display, QRect(0, 0, self.width(), 11)
        with QPainter(self) as painter:
            painter.fillRect(bar, Qt.GlobalColor.black)
            painter.drawImage(bar, to_image(palette(display.heat, display.heat_threshold, 1)[None]))
            painter.setPen(QColor(theme.QUIET))
            side = Qt.AlignmentFlag
            for text, place in (
                ("0", side.AlignLeft),
                ("0.5", side.AlignHCenter),
                ("1", side.AlignRight),
            ):
                painter.drawText(self.rect(), place | side.AlignBottom, text)


class FindingsPanel(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self._marks: list[Mark] = []
        self.title, self.device = label(role="heading"), label(role="quiet")
        self.notice, self.outcome = label(role="caution"), label()
        self.heat = QComboBox()
        self.heat.addItems(list(Heat))
        self.heat.textActivated.connect(lambda text: exam.show(heat=Heat(text)))
        self.opacity = self._slider("opacity", 100)
        self.threshold = self._slider("heat_threshold", 90)
        self._threshold_name = label(wrap=False)
        self.weak = QCheckBox("List weak candidates too")
        self.weak.clicked.connect(lambda on: exam.show(weak_findings=on))
        self.table = table("#", "View", "Kind", "Lesion", "Malig.")
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.itemClicked.connect(self._jump)
        self.table.itemActivated.connect(self._jump)
        form = QFormLayout()
        form.addRow("Heatmap", self.heat)
        form.addRow(Legend(exam))
        form.addRow("Opacity", self.opacity)
        form.addRow(self._threshold_name, self.threshold)
        column = QVBoxLayout(self)
        for widget in (self.title, self.device, self.notice):
            column.addWidget(widget)
        column.addLayout(form)
        caveat = label("Scores rank the marks. They are not the patient's risk.", "quiet")
        self._verdicts = (
            button("Accept", partial(accept, exam)),
            button("Reject", partial(reject, exam)),
        )
        column.addWidget(self.outcome)
        column.addWidget(self.table)
        column.addLayout(row_of(*self._verdicts))
        column.addWidget(self.weak)
        column.addWidget(caveat)
        exam.changed.connect(self._refresh)
        self.hide()

    def step(self) -> None:
        """Jumps to the next finding."""
        row = (self.table.currentIndex().row() + 1) % max(1, len(self._marks))
        if item := self.table.topLevelItem(row):
            self._jump(item)

    def _slider(self, field: str, maximum: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(maximum)
        slider.setValue(round(100 * getattr(self._exam.display, field)))
        slider.valueChanged.connect(lambda value: self._exam.show(**{field: value / 100}))
        return slider

    def _jump(self, item: QTreeWidgetItem) -> None:
        row = self.table.indexOfTopLevelItem(item)
        mark = self._marks[row]
        jump_to(self._exam, mark.film, mark.finding.box_px)
        self._exam.draft.select(proposal=(mark.film, mark.finding))
        self.table.setCurrentIndex(self.table.model().index(row, 0))  # also if it is accepted

    def _refresh(self) -> None:
        exam, runner = self._exam, self._exam.model.runner
        self.setVisible(exam.display.model and not exam.display.report)
        self.title.setText(f"Model {runner.pack.title}" if runner else "Model")
        self.device.setText(f"Running on {runner.device}" if runner else "Not loaded")
        self.notice.setText(runner.notice if runner else "")
        self.notice.setVisible(bool(self.notice.text()))
        self.heat.setCurrentText(exam.display.heat)
        self._threshold_name.setText(f"From {exam.display.heat_threshold:.2f}")
        self._marks = marks(exam)
        accepted = [
            f"{mark.name} is your finding {exam.draft.report.lesions.index(lesion) + 1}"
            for mark in self._marks
            if (lesion := exam.draft.accepted_as(mark.film, mark.finding))
        ]
        self.outcome.setText(f"{self._outcomes()}\n{'; '.join(accepted)}".strip())
        fill(self.table, [_row(mark) for mark in self._marks])
        for row, mark in enumerate(self._marks):
            if mark.is_selected:
                self.table.setCurrentIndex(self.table.model().index(row, 0))
        for each in self._verdicts:
            each.setEnabled(exam.draft.proposal is not None)
        self.update()

    def _outcomes(self) -> str:
        """Every image of the study is accounted for, also those that are not on screen."""
        titles: dict[str, list[str]] = {}
        for image in self._exam.arrangement.images:
            film = self._exam.films.get(image.path)
            outcome = model_outcome(self._exam, film).text if film else "Model not run"
            titles.setdefault(outcome, []).append(image.title)
        return "\n".join(
            f"{', '.join(names) if len(names) <= 4 else f'{len(names)} images'}: {outcome}"
            for outcome, names in titles.items()
        )


def _row(mark: Mark) -> QTreeWidgetItem:
    finding = mark.finding
    cells = [
        f"{mark.name} {_VERDICT_SIGNS[mark.verdict]}".strip(),
        mark.film.header.title,
        finding.kind.title(),
    ]
    item = QTreeWidgetItem([*cells, f"{finding.score:.2f}", f"{finding.malignancy:.2f}"])
    for column in range(item.columnCount()):
        item.setForeground(column, QColor(theme.TEXT if finding.shown else theme.QUIET))
    return item
