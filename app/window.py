"""The main window: holds the reading, curation and training screens, and takes dropped files."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from app import theme
from app.commands import Command, Group
from app.curation import CURATOR_SETTING
from app.help import IntendedUse
from app.page import Page
from app.reading.screen import ReadingScreen
from app.widgets import column, panel, row, tool_button
from cad_core.curation.log import LOG_NAME, DecisionLog

if TYPE_CHECKING:
    from app.curation.screen import CurationScreen
    from app.training.screen import TrainingScreen

_SWITCH_KEY, _TRAIN_KEY = "Ctrl+Tab", "Ctrl+Shift+T"


class MainWindow(QMainWindow):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._log = log = DecisionLog(home / LOG_NAME)
        self._settings = QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat)
        log.curator = str(self._settings.value(CURATOR_SETTING, log.curator))
        self.setWindowTitle("Mammoscope")
        self.setAcceptDrops(True)
        self.notice = IntendedUse(self._settings)
        switch = Command("switch", "Switch between reading and curating", _SWITCH_KEY, self.switch)
        train = Command("train", "Train and compare models", _TRAIN_KEY, self.show_training)
        full_screen = Command("full-screen", "Full screen", "F11", self._full_screen)
        self._common = common = (
            Group("File", (Command("quit", "Quit", "Ctrl+Q", self.close),)),
            Group("View", (switch, train, full_screen)),
        )
        self.reading = ReadingScreen(log, common)
        self.curation: CurationScreen | None = None
        self.training: TrainingScreen | None = None
        """Each is built when first asked for, to keep the start quick."""
        self._pages = QStackedWidget()
        self._add(self.reading, "Read")
        self.setCentralWidget(panel(column(self.notice, self._pages, grows=self._pages, spacing=0)))
        theme.apply_style_sheet()
        self.resize(self.screen().availableSize() * 0.9)
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        else:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def switch(self) -> None:
        if self._pages.currentWidget() is self.reading:
            self.show_curation()
        else:
            self.show_reading()

    def show_reading(self) -> None:
        self._pages.setCurrentWidget(self.reading)
        # The gallery may have changed the flags, or whose they are. A stack's frames hold some.
        self.reading.player.stop()
        self.reading.exam.reread_flags()

    def read_with(self, name: str) -> None:
        """Turns to the reading screen, with this model chosen."""
        self.reading.read_with(name)
        self.show_reading()

    def show_curation(self) -> CurationScreen:
        if not self.curation:
            from app.curation.screen import CurationScreen

            self.curation = CurationScreen(
                self._log,
                self._settings,
                self.reading.preferences,
                self.reading.exam.models,  # shared, so that no pack is loaded twice
                lambda: list(self.reading.library.studies),
                self._common,
            )
            self._add(self.curation, "Curate")
        self._pages.setCurrentWidget(self.curation)
        return self.curation

    def show_training(self) -> TrainingScreen:
        if not self.training:
            from app.training.screen import TrainingScreen

            self.training = TrainingScreen(self, self._log, self._settings, self._common)
            self._add(self.training, "Train")
        self._pages.setCurrentWidget(self.training)
        return self.training

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        paths = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
        if self.curation and self.curation.isVisible():
            self.curation.take_dropped(paths[0])
        elif self.training and self.training.isVisible():
            self.training.data_sets.take(paths[0])
        else:
            self.reading.library.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.sync()
        self.hide()
        self.reading.shut_down()
        for page in filter(None, (self.curation, self.training)):
            page.shut_down()

    def _add(self, page: Page, name: str) -> None:
        """With the switch between the screens at the end of its menu bar."""
        corner, tabs = QWidget(page), row(margin=(0, 2, 6, 0), spacing=2)
        corner.setLayout(tabs)
        for title, show, key in (
            ("Read", self.show_reading, _SWITCH_KEY),
            ("Curate", self.show_curation, _SWITCH_KEY),
            ("Train", self.show_training, _TRAIN_KEY),
        ):
            tab = tool_button(title, show)
            tab.setObjectName(title)
            tab.setToolTip(f"{title} ({key})")
            tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            fill = theme.SELECTED if title == name else theme.FIELD
            tab.setStyleSheet(f"QToolButton {{ background: {fill}; padding: 2px 18px; }}")
            tabs.addWidget(tab)
        page.menuBar().setCornerWidget(corner)
        self._pages.addWidget(page)

    def _full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
