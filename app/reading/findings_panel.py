"""The models' side panel: who read the study, the legend, and the ranked findings."""

import html
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QSlider,
    QTreeWidgetItem,
    QWidget,
)

from app import theme
from app.forms.fields import Choice
from app.reading.exam import Exam
from app.reading.lettering import Line
from app.reading.marks import DISPUTED, SYMBOLS, Mark, jump_to, marks
from app.reading.models.close_up import CloseUp
from app.reading.models.heat import branches
from app.reading.models.legend import Legend
from app.reading.models.opinion_table import OpinionTable
from app.reading.models.outcomes import outcome_lines
from app.reading.models.picker import Picker
from app.reading.report.marking import accept, reject
from app.widgets import (
    STRETCH,
    button,
    column,
    fill,
    label,
    letters_px,
    pop_up,
    row,
    select_row,
    table,
)
from cad_core.inference.heatmap import Heat
from cad_core.inference.opinions import opinions

_VERDICT_SIGNS = {"": "", "accepted": "✓", "rejected": "✗"}
_KINDS = {"mass": "Mass", "calcification": "Calc."}


class FindingsPanel(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self._marks: list[Mark] = []
        self.picker, self.opinions, self.outcome = Picker(exam), OpinionTable(), label()
        self.outcome.setTextFormat(Qt.TextFormat.RichText)
        self.heat, self.branch = Choice(list(Heat)), Choice(())
        self.heat.chosen.connect(lambda text: exam.show(heat=Heat(text)))
        self.branch.chosen.connect(lambda name: exam.show(branch=name))
        self.opacity = self._slider("opacity", 0, 1)
        self.threshold = self._slider("heat_shift", -3, 4)
        self._last_opacity = self.opacity.value()
        self._legend, self.starts = Legend(exam), label(role="quiet")
        self.weak = QCheckBox("List weak candidates too")
        self.weak.clicked.connect(lambda on: exam.show(weak_findings=on))
        self.table = table("#", "View", "Kind", "Model", "Lesion", "Malig.")
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setStyleSheet("QHeaderView::section { padding: 5px 0 5px 4px }")
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(3, QHeaderView.ResizeMode.Stretch)
        self.table.itemClicked.connect(self._jump)
        self.table.itemActivated.connect(self._jump)
        form = self.picker.form
        form.addRow("Heatmap", row(self.heat, self.branch))
        form.addRow(self._legend)
        form.addRow("Opacity", self.opacity)
        form.addRow("Threshold", self.threshold)
        form.addRow(self.starts)
        caveat = label("Scores rank marks; they are not the patient's risk.", "quiet")
        self._verdicts = (
            button("Accept", partial(accept, exam)),
            button("Reject", partial(reject, exam)),
        )
        self._explain = button("Explain…", self.explain)
        head = self.picker, self.outcome, self.table, self.opinions
        foot = row(*self._verdicts, self._explain), self.weak, caveat
        self._column = column(*head, *foot, STRETCH, grows=self.table, margin=9, spacing=6)
        self.setLayout(self._column)
        self.table.setMaximumHeight(letters_px(self, 70))  # on a tall monitor, buttons stay near
        exam.changed.connect(self._refresh)
        self.hide()

    def step(self) -> None:
        """Jumps to the next finding."""
        line = (self.table.currentIndex().row() + 1) % max(1, len(self._marks))
        if item := self.table.topLevelItem(line):
            self._jump(item)

    def toggle_colours(self) -> None:
        """They cover the very margins that the reader must judge."""
        now = self.opacity.value()
        self.opacity.setValue(0 if now else self._last_opacity)
        self._last_opacity = now or self._last_opacity

    def can_explain(self) -> bool:
        return self._current is not None

    def explain(self) -> None:
        if mark := self._current:
            subject = mark.proposal.sweep, mark.finding.kind
            pop_up(CloseUp(self.window(), self._exam, mark.film, mark.finding.box_px, subject))

    @property
    def _current(self) -> Mark | None:
        """The selected mark, also once it has become one of the reader's findings."""
        draft = self._exam.draft
        return next(
            (
                mark
                for mark in self._marks
                if mark.is_selected
                or (draft.selected and draft.accepted_as(mark.proposal) == draft.selected)
            ),
            None,
        )

    def _slider(self, field: str, lowest: int, highest: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(100 * lowest, 100 * highest)
        slider.setSingleStep(2 * (highest - lowest))
        slider.setPageStep(10 * (highest - lowest))
        slider.setValue(round(100 * getattr(self._exam.display, field)))
        slider.valueChanged.connect(lambda value: self._exam.show(**{field: value / 100}))
        return slider

    def _jump(self, item: QTreeWidgetItem) -> None:
        line = self.table.indexOfTopLevelItem(item)
        mark = self._marks[line]
        jump_to(self._exam, mark.film, mark.finding.box_px)
        self._exam.draft.select(proposal=mark.proposal)
        select_row(self.table, line)  # also if it is accepted

    def _refresh(self) -> None:
        exam = self._exam
        self.setVisible(exam.display.model and not exam.display.report)
        self.heat.show_value(exam.display.heat)
        self.branch.offer(branches(exam), "Whole model")
        self.branch.show_value(exam.display.branch)
        self.branch.setVisible(bool(branches(exam)) and exam.display.heat is not Heat.DISAGREEMENT)
        self.starts.setText(self._legend.words)
        self._marks = marks(exam)
        accepted = [
            f"{mark.name} is your finding {exam.draft.report.lesions.index(lesion) + 1}"
            for mark in self._marks
            if (lesion := exam.draft.accepted_as(mark.proposal))
        ]
        lines = outcome_lines(exam, exam.arrangement.images, exam.models.sweeps)
        if disputed := sum(mark.is_disputed for mark in self._marks):
            lines.append(Line(f"{disputed} marked by one model only ({DISPUTED})", theme.CAUTION))
        lines += [Line("; ".join(accepted), theme.READER)] if accepted else []
        self.outcome.setText(
            "<br>".join(f'<font color="{c}">{html.escape(text)}</font>' for text, c, _ in lines)
        )
        fill(self.table, [_row(mark) for mark in self._marks])
        self._show_opinions(self._current)
        for line, mark in enumerate(self._marks):
            if mark.is_selected:
                select_row(self.table, line)
        for each in self._verdicts:
            each.setEnabled(exam.draft.proposal is not None)
        self._explain.setEnabled(self.can_explain())
        self.update()

    def _show_opinions(self, mark: Mark | None) -> None:
        own = []
        if mark:
            found = opinions(mark.film.analyses_of(self._exam.models.sweeps), mark.finding.box_px)
            own = [each for each in found if each.kind == mark.finding.kind]
            self.opinions.show_opinions(f"Opinions of {mark.name}", own)
        if self.opinions.isHidden() == (len(own) > 1):
            self.opinions.setVisible(len(own) > 1)
            self._column.activate()
            self.table.scrollTo(self.table.currentIndex())  # the list has just changed its height


def _row(mark: Mark) -> QTreeWidgetItem:
    finding = mark.finding
    cells = [
        f"{mark.name} {_VERDICT_SIGNS[mark.verdict] or DISPUTED * mark.is_disputed}".strip(),
        mark.film.header.title,
        f"{SYMBOLS[finding.kind]} {_KINDS[finding.kind]}",
        mark.proposal.sweep.pack.name,
    ]
    item = QTreeWidgetItem([*cells, f"{finding.score:.2f}", f"{finding.malignancy:.2f}"])
    for place in range(item.columnCount()):
        item.setForeground(place, QColor(theme.TEXT if finding.shown else theme.QUIET))
    if mark.is_disputed:
        item.setForeground(0, QColor(theme.CAUTION))
    return item
