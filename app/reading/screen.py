"""The reading screen: puts the worklist, the lightbox and the panels together."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QHBoxLayout,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from app.commands import Group
from app.page import Page
from app.reading.commands import MOUSE, reading_commands
from app.reading.exam import Exam
from app.reading.findings_panel import FindingsPanel
from app.reading.image_strip import ImageStrip
from app.reading.library import Library
from app.reading.lightbox import Lightbox
from app.reading.mask_panel import MaskPanel
from app.reading.presets import PresetButton
from app.reading.problems import Problems
from app.reading.welcome import Welcome
from app.reading.worklist import Worklist
from cad_core.curation.log import DecisionLog
from cad_core.imaging.samples import sample_exams


class ReadingScreen(Page):
    mouse = MOUSE

    def __init__(self, log: DecisionLog, common: Sequence[Group]) -> None:
        super().__init__()
        self.library, self.exam = Library(self), Exam(log, self)
        self.jobs = (self.library.jobs, self.exam.decoding, self.exam.analysing)
        self.welcome = Welcome(self.open_samples, self.ask_for_folder, self.ask_for_files)
        self.worklist, self.problems = Worklist(self.library, self.exam), Problems(self.library)
        self.strip, self.lightbox = ImageStrip(self.exam), Lightbox(self.exam)
        self.findings, self.mask_panel = FindingsPanel(self.exam), MaskPanel(self.exam)
        self._folder = ""
        letter_px = self.fontMetrics().horizontalAdvance("0")
        self.worklist.setFixedWidth(30 * letter_px)
        self.findings.setFixedWidth(35 * letter_px)

        study = QWidget()
        row, middle = _tight(QHBoxLayout()), _tight(QVBoxLayout())
        middle.addWidget(self.strip)
        middle.addWidget(self.lightbox, 1)
        row.addWidget(self.worklist)
        row.addLayout(middle, 1)
        row.addWidget(self.findings)
        stack = _tight(QVBoxLayout(study))
        stack.addLayout(row, 1)
        stack.addWidget(self.mask_panel)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(study)
        body = QWidget()
        self.setCentralWidget(body)
        column = _tight(QVBoxLayout(body))
        column.addWidget(self._pages, 1)
        column.addWidget(self.problems)

        self.library.found.connect(self.exam.open)
        self.exam.failed.connect(self.library.report)
        self.exam.changed.connect(self.refresh)
        self.mask_panel.tried.connect(self.lightbox.try_mask)
        self.furnish((*reading_commands(self), *common))
        self.toolbar.insertWidget(self.commands["invert"], PresetButton(self.exam))

    @property
    def hint(self) -> str:
        """What the mouse does now."""
        display = self.exam.display
        if not self.exam.study:
            return super().hint
        if display.ruler:
            return "Drag to measure · D puts the ruler away"
        if display.grid:
            flagged = sum(len(film.flags) for film in self.exam.films.values())
            return (
                f"{display.grid_px} px grid, {flagged} flagged · Click a patch to flag it, "
                "right-click to say why · Shift+G changes the size"
            )
        return (
            "Drag to pan · Wheel to zoom · Right-drag to window · Double-click for one image · F1"
        )

    def open_samples(self) -> None:
        self.library.open(sample_exams())

    def ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open folder", self._folder):
            self._folder = folder
            self.library.open([Path(folder)])

    def ask_for_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open files", self._folder)[0]:
            self._folder = str(Path(names[0]).parent)
            self.library.open([Path(name) for name in names])

    def toggle_worklist(self) -> None:
        self.worklist.setHidden(not self.worklist.isHidden())

    def cancel(self) -> None:
        self.exam.cancel()
        super().cancel()

    def refresh(self) -> None:
        super().refresh()
        self._pages.setCurrentIndex(self.exam.study is not None)


def _tight(layout: QBoxLayout) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    return layout
