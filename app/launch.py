"""Starts Qt and opens the window."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from app.theme import apply_theme
from app.window import MainWindow
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError


def open_window(paths: Sequence[Path]) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Mammoscope")
    application.setWindowIcon(QIcon(str(files("resources") / "icons" / "mammoscope.svg")))
    apply_theme(application)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C
    try:
        window = MainWindow(data_folder())
    except MammoscopeError as error:
        print(error, file=sys.stderr)
        QMessageBox.critical(None, "Mammoscope cannot start", str(error))
        return 1
    window.show()
    if paths:
        window.reading.library.open(paths)
    return application.exec()
