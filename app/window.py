"""The main window: holds the reading screen and takes dropped files."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from app.commands import Command, Group
from app.help import IntendedUse
from app.reading.screen import ReadingScreen
from cad_core.curation.log import DecisionLog


class MainWindow(QMainWindow):
    def __init__(self, home: Path) -> None:
        super().__init__()
        log = DecisionLog(home / "decisions.sqlite")
        self._settings = QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat)
        self.setWindowTitle("Mammoscope")
        self.setAcceptDrops(True)
        self.notice = IntendedUse(self._settings)
        common = (
            Group("File", (Command("quit", "Quit", "Ctrl+Q", self.close),)),
            Group("View", (Command("full-screen", "Full screen", "F11", self._full_screen),)),
        )
        self.reading = ReadingScreen(log, common)
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notice)
        column.addWidget(self.reading, 1)
        self.setCentralWidget(body)
        self.resize(self.screen().availableSize() * 0.9)
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        else:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.reading.library.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.sync()
        self.hide()
        self.reading.shut_down()

    def _full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
