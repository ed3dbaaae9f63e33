"""Choosing models and a data set to measure them on."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app import theme
from app.forms.fields import Choice
from app.jobs import Jobs
from app.training.comparison import ComparisonPanel
from app.training.data_sets import DataSetField
from app.training.measuring import Request, last_measured, measure
from app.widgets import (
    STRETCH,
    button,
    check_box,
    column,
    fill,
    label,
    letters_px,
    panel,
    row,
    table,
)
from cad_core.inference.pack import Pack

if TYPE_CHECKING:
    from app.training.screen import TrainingScreen

_IMAGES = {"30": "Patches and 30 mammograms", "": "Patches and all mammograms", "0": "Patches only"}
_OF_TESTS = "Keep the test split for your final choice: picking models by it flatters them."


class CompareView(QWidget):
    def __init__(self, screen: TrainingScreen) -> None:
        super().__init__()
        self._screen, self._home = screen, screen.preferences.home.absolute()
        self.jobs = Jobs("Measuring", 1, self)
        self.ticked = {pack.name for pack in screen.models.in_use}
        self.table = table("Model", "From")
        self.table.setHeaderHidden(True)
        self.table.setStyleSheet(
            f"::indicator {{ border: 1px solid {theme.QUIET}; border-radius: 3px; }}"
            f"::indicator:checked {{ background: {theme.ACCENT}; }}"
        )
        self.table.itemChanged.connect(self._tick)
        self.field, self.images = DataSetField(screen.data_sets), Choice(_IMAGES)
        self.test = check_box("Use the test split", False)
        self.test.toggled.connect(self.refresh)
        self._split = label(role="quiet")
        self.measure = button("Measure", self._measure, "primary")
        self.comparison = ComparisonPanel(screen)
        form = column(
            column(label("Models", "quiet"), self.table, spacing=4),
            column(label("Data set", "quiet"), self.field, spacing=4),
            self.images,
            self.test,
            self._split,
            row(STRETCH, self.measure),
            STRETCH,
            margin=14,
            spacing=12,
        )
        self.table.setFixedHeight(letters_px(self, 28))  # on a tall monitor, Measure stays near
        self.setLayout(row(panel(form, 34), self.comparison, spacing=0))
        self.jobs.submit(
            "last", lambda _: last_measured(self._home), self.comparison.take, screen.fail
        )

    def refresh(self) -> None:
        offered, items = self._offered(), []
        for name, (_, source) in offered.items():
            items.append(item := QTreeWidgetItem([name, source]))
            item.setCheckState(0, Qt.CheckState.Unchecked)
        with QSignalBlocker(self.table):
            fill(self.table, items)
            for number, name in enumerate(offered):
                if shown := self.table.topLevelItem(number):
                    state = (
                        Qt.CheckState.Checked if name in self.ticked else Qt.CheckState.Unchecked
                    )
                    shown.setCheckState(0, state)
        self.table.resizeColumnToContents(0)
        self.field.refresh()
        self._split.setText(_OF_TESTS if self.test.isChecked() else "The validation split is used.")
        is_ready = self._screen.data_sets.chosen and self.ticked & offered.keys()
        self.measure.setEnabled(bool(is_ready) and not self.jobs.busy)
        self.comparison.refresh("measure" in self.jobs)

    def tick(self, pack: Pack) -> None:
        same = pack.manifest.sha256
        self.ticked |= {
            n for n, (each, _) in self._offered().items() if each.manifest.sha256 == same
        }

    def _offered(self) -> dict[str, tuple[Pack, str]]:
        """By name, each with where it is from. A run's model is listed once, added or not."""
        screen = self._screen
        packs = {p.name: (p, "Bundled" if p.is_bundled else "Added") for p in screen.models.packs}
        for run in screen.runs.all:
            if run.pack and not screen.added(run.pack):
                packs[f"{run.name} (run)" if run.name in packs else run.name] = run.pack, "Trained"
        return packs

    def _tick(self, item: QTreeWidgetItem) -> None:
        self.ticked ^= {item.text(0)}
        self.refresh()

    def _measure(self) -> None:
        packs = {n: pack.folder for n, (pack, _) in self._offered().items() if n in self.ticked}
        request = Request(
            str(self._screen.data_sets.chosen),
            "test" if self.test.isChecked() else "validation",
            int(self.images.value) if self.images.value else None,
        )
        work = partial(measure, self._home, packs, request)
        self.jobs.submit("measure", work, self.comparison.take, self._screen.fail)
