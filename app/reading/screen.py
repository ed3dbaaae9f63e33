"""The reading screen: puts the worklist, the lightbox and the panels together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QMenu,
    QStackedWidget,
)

from app.commands import Group
from app.jobs import Jobs
from app.pacs.link import Link
from app.page import Page
from app.reading.ahead import Ahead
from app.reading.arrangement import Arrangement
from app.reading.commands import MOUSE, reading_commands
from app.reading.display import Tool
from app.reading.exam import Exam
from app.reading.findings_panel import FindingsPanel
from app.reading.hints import hint
from app.reading.image_strip import ImageStrip
from app.reading.library import Library
from app.reading.lightbox import Lightbox
from app.reading.mask_panel import MaskPanel
from app.reading.measuring import Measurements
from app.reading.player import Player
from app.reading.presets import PresetButton
from app.reading.problems import Problems
from app.reading.protocol import Protocol
from app.reading.report.panel import ReportPanel
from app.reading.stack_bar import StackBar
from app.reading.watcher import Watcher
from app.reading.welcome import Welcome
from app.reading.worklist import Worklist
from app.widgets import column, letters_px, panel, row
from app.workstation.preferences import Preferences
from app.workstation.upkeep import Upkeep
from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError
from cad_core.imaging.samples import sample_exams
from cad_core.reporting.store import ReportStore, Status

_RECENT_FOLDERS = 8


class ReadingScreen(Page):
    mouse = MOUSE

    def __init__(self, log: DecisionLog, common: Sequence[Group]) -> None:
        super().__init__()
        self.preferences = preferences = Preferences(log.path.parent, self)
        self.library = library = Library(ReportStore(log.path.parent), self)
        self.exam = exam = Exam(log, preferences, self)
        self.player, self.ahead = Player(exam, log), Ahead(exam)
        self.measurements = Measurements(exam, self.player, log)
        self.watcher = Watcher(library, preferences)
        self.link, self.upkeep = Link(library, self.watcher, preferences), Upkeep(library, exam)
        self.packing = Jobs("Updating the models", 1, self)
        self.jobs = (library.jobs, exam.decoding, exam.analysing, *self.link.jobs)
        self.jobs += (self.upkeep.jobs, self.packing)
        self.welcome = Welcome(
            self.open_samples, self.ask_for_folder, self.ask_for_files, partial(self.run, "pacs")
        )
        self.worklist = Worklist(library, exam, self.ahead)
        self.problems, self.strip = Problems(library, preferences), ImageStrip(exam)
        self.stack_bar = StackBar(exam, self.player)
        self.lightbox = Lightbox(exam, self.player, self.measurements)
        self.protocol = Protocol(exam, self.lightbox)
        self.findings, self.mask_panel = FindingsPanel(exam), MaskPanel(exam)
        self.report = ReportPanel(exam, self.player, self.link, self.run)
        self._recent = QMenu(self)
        self._lay_out()

        for signal in (exam.failed, preferences.failed):
            signal.connect(library.report)
        for signal in (exam.changed, library.changed, self.link.changed):
            signal.connect(self.refresh)
        preferences.changed.connect(exam.changed)
        exam.opened.connect(self._take_keyboard)
        self.protocol.finished.connect(self._finish_reading)
        self.mask_panel.tried.connect(self.lightbox.try_mask)
        self.furnish((*reading_commands(self), *common))
        self.toolbar.insertWidget(self.commands["ruler"], PresetButton(exam))
        self.lightbox.second.addActions(
            [a for a in self.findChildren(QAction) if a.parent() is self]
        )
        self._focus_changed = cast(QApplication, QApplication.instance()).focusChanged
        self._focus_changed.connect(self.refresh)
        self.link.start()
        if exam.models.errors:
            library.report(*exam.models.errors)
        self.setFocus()

    @property
    def hint(self) -> str:
        return " · ".join(filter(None, (self.link.news, hint(self) or super().hint)))

    @property
    def has_recent(self) -> bool:
        """A folder's name may be the patient's."""
        return bool(self.preferences.now.recent_folders) and not self.preferences.now.teaching

    def run(self, command_id: str) -> None:
        self.commands[command_id].trigger()

    def read_with(self, name: str) -> None:
        """Chooses a model, which may have been added a moment ago. It reveals nothing."""
        models = self.exam.models
        models.reread()
        if name not in models.offered:
            raise MammoscopeError(f"No model named {name!r} has been added.")
        models.choose(name)
        self.link.announce(f"Reading with {name}")

    def open_samples(self) -> None:
        self.library.open(sample_exams())

    def open_folder(self, folder: str) -> None:
        self._remember(folder)
        self.library.open([Path(folder)])

    def ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open folder", self._last_folder):
            self.open_folder(folder)

    def ask_for_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open files", self._last_folder)[0]:
            self._remember(str(Path(names[0]).parent))
            self.library.open([Path(name) for name in names])

    def offer_recent(self) -> None:
        self._recent.clear()
        for folder in self.preferences.now.recent_folders:
            self._recent.addAction(folder.replace("&", "&&"), partial(self.open_folder, folder))
        self._recent.popup(self.mapToGlobal(self.toolbar.geometry().bottomLeft()))

    def cancel(self) -> None:
        """Esc first leaves a field or puts a tool away; only then does it stop work."""
        if self.report.is_being_edited or self.worklist.search.hasFocus():
            self.lightbox.setFocus()
        elif self.exam.display.tool is not Tool.PAN:
            self.exam.show(tool=Tool.PAN)
        else:
            self.player.stop()
            self.exam.cancel()
            super().cancel()

    def refresh(self) -> None:
        super().refresh()
        self._pages.setCurrentIndex(self.exam.study is not None)

    def shut_down(self) -> None:
        self._focus_changed.disconnect(self.refresh)
        self.lightbox.second.hide()
        self.watcher.timer.stop()
        self.player.stop()
        for each in (self.ahead, self.link, self.upkeep, self.watcher.jobs, self.player.jobs):
            each.close()
        self.exam.close()
        super().shut_down()
        self.exam.models.runners.keep_only(())

    @property
    def _last_folder(self) -> str:
        return self.preferences.now.recent_folders[0] if self.has_recent else ""

    def _remember(self, folder: str) -> None:
        folders = dict.fromkeys((folder, *self.preferences.now.recent_folders))
        self.preferences.change(recent_folders=tuple(folders)[:_RECENT_FOLDERS])

    def _take_keyboard(self) -> None:
        """So that what was being typed for one patient never goes on into the next one's report."""
        if not self.worklist.table.hasFocus():
            self.setFocus()

    def _finish_reading(self) -> None:
        """After the protocol comes the report and, once that is signed, the next study."""
        exam = self.exam
        if exam.draft.report.signature and exam.display.report:
            self.worklist.step(1)
        else:
            exam.draft.set_status(Status.READ)
            exam.arrange(Arrangement.overview)
            exam.show(report=True)

    def _lay_out(self) -> None:
        for side, letters in ((self.worklist, 30), (self.findings, 42), (self.report, 42)):
            side.setFixedWidth(letters_px(self, letters))
        above = row(self.strip, self.stack_bar, grows=self.strip, spacing=0)
        images = column(above, self.lightbox, grows=self.lightbox, spacing=0)
        middle = row(images, self.findings, self.report, grows=images, spacing=0)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(panel(column(middle, self.mask_panel, grows=middle, spacing=0)))
        top = row(self.worklist, self._pages, grows=self._pages, spacing=0)
        self.setCentralWidget(panel(column(top, self.problems, grows=top, spacing=0)))
