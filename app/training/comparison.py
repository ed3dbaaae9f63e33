"""Models' figures and curves side by side, with what to beware of."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QPushButton, QTreeWidgetItem, QWidget

from app import theme
from app.forms.fields import Choice
from app.identity import told
from app.training.measuring import Measured
from app.training.plot import Plot
from app.widgets import STRETCH, button, column, label, panel, row, table
from cad_core.learning.evaluation.results import Chart, compare, overlaid

if TYPE_CHECKING:
    from app.training.screen import TrainingScreen

_INVITATION = "Tick some models and press Measure to see their figures and curves side by side."
_WAITING = "Measuring, one model after another. You can read or curate meanwhile."
_INTERVALS = (
    "In brackets: 95% intervals, by resampling patients. Where two overlap widely, this data does"
    " not show which model is better."
)
_CURVE_SHARE = 0.3


class ComparisonPanel(QWidget):
    def __init__(self, screen: TrainingScreen) -> None:
        super().__init__()
        self._screen = screen
        self.measured: Measured | None = None
        self._charts: dict[str, Chart] = {}
        self.pages: dict[str, QPushButton] = {}
        self.mistakes: dict[str, QPushButton] = {}
        self.heading, self.notice = label(role="heading"), label(role="quiet")
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.cautions, self.failures = label(role="caution"), label(role="fault")
        self.table = table()
        self.table.setUniformRowHeights(False)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.table.setStyleSheet("QTreeView::item { padding: 3px 6px }")
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setStretchLastSection(False)
        self.curve, self.plot = Choice(()), Plot()
        self.curve.chosen.connect(self._draw)
        self._curves = panel(column(self.curve, self.plot, label(_INTERVALS, "quiet"), STRETCH))
        self._figures = panel(row(self.table, self._curves, spacing=16))
        layout = column(
            self.heading, self.cautions, self.failures, self._figures, self.notice, margin=14
        )
        for part in (self._figures, self.notice):
            layout.setStretchFactor(part, 1)
        self.setLayout(layout)

    def take(self, measured: Measured | None) -> None:
        self.measured = measured
        if not measured:
            return
        sections, cautions = compare(measured.results)
        self.cautions.setText("\n".join(cautions))
        self.table.clear()
        self.table.setColumnCount(1 + len(measured.results))
        self.table.setHeaderLabels(["", *measured.results])
        self._add_buttons(measured)
        counts = {s.title: s.counts for r in measured.results.values() for s in r.sections.values()}
        for section, lines in sections.items():
            counted = ", ".join(f"{count:,} {name}" for name, count in counts[section].items())
            heading = QTreeWidgetItem(self.table, [f"{section} ({counted})"])
            heading.setForeground(0, QColor(theme.ACCENT))
            heading.setFirstColumnSpanned(True)
            for figure, cells in lines.items():
                QTreeWidgetItem(self.table, [figure, *(cell or "n/a" for cell in cells)])
        self._charts = overlaid(measured.results)
        self.curve.offer(list(self._charts))
        # The first curve, normal against the rest, has the opposite of the usual sensitivity.
        self.curve.show_value(next((title for title in self._charts if "FROC" in title), ""))
        self._draw()

    def refresh(self, is_measuring: bool) -> None:
        """Older figures are put away while new ones are made, lest they be taken for those."""
        measured, preferences = None if is_measuring else self.measured, self._screen.preferences
        has_figures = bool(measured and measured.results)
        self.notice.setText(_WAITING if is_measuring else "" if measured else _INVITATION)
        self.notice.setVisible(not has_figures)
        self._figures.setVisible(has_figures)
        self.heading.setVisible(bool(measured))
        self.cautions.setVisible(has_figures and bool(self.cautions.text()))
        self.failures.setVisible(bool(measured and measured.failures))
        if not measured:
            return
        data = self._screen.data_sets.name(Path(measured.request.data))
        when = f"{measured.when:%Y-%m-%d %H:%M}"
        self.heading.setText(f"On the {measured.request.split} split of {data}, measured {when}")
        failures = ((name, told(cause, preferences)) for name, cause in measured.failures.items())
        self.failures.setText("\n".join(f"{n} was not measured: {why}" for n, why in failures))
        for page in self.pages.values():
            page.setEnabled(not preferences.now.teaching)
            page.setToolTip("It names the data set" if preferences.now.teaching else "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._curves.setFixedWidth(width := round(_CURVE_SHARE * self.width()))
        self.plot.setFixedHeight(width)

    def _add_buttons(self, measured: Measured) -> None:
        item, self.pages, self.mistakes = QTreeWidgetItem(self.table), {}, {}
        for number, (name, result) in enumerate(measured.results.items(), 1):
            url = QUrl.fromLocalFile(str(measured.pages[name]))
            page = self.pages[name] = button("Full report", partial(_open, url))
            show = partial(
                self._screen.mistakes_view.ask, Path(measured.request.data), name, result
            )
            mistakes = self.mistakes[name] = button("Mistakes…", show)
            mistakes.setEnabled(bool(result.mistakes))
            self.table.setItemWidget(item, number, panel(column(page, mistakes, spacing=4)))

    def _draw(self) -> None:
        names = list(self.measured.results) if self.measured else []
        self.plot.show_chart(self._charts.get(self.curve.value), names)


def _open(url: QUrl) -> None:
    QDesktopServices.openUrl(url)
