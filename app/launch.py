"""Starts Qt and opens the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from app.crashes.log import watch_for_crashes
from app.crashes.notice import watching
from app.forms.notice import Notice
from app.theme import apply_theme
from app.window import MainWindow
from app.workstation.restoring import Restoring
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError
from cad_core.workstation.policy import adopt_data_folder

_SWITCH_S = 0.0005


def start_qt() -> QApplication:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Mammoscope")
    application.setDesktopFileName("mammoscope")
    application.setWindowIcon(QIcon(str(files("resources") / "icons" / "mammoscope.svg")))
    apply_theme(application)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C
    # A full collection stalls the window for 100 ms, and a large worklist would set off several.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    # A paint gives up Python's lock hundreds of times, and waits this long for it each time.
    sys.setswitchinterval(_SWITCH_S)
    return application


def open_window(paths: Sequence[Path]) -> int:
    application = start_qt()
    watch_for_crashes(_refuse)
    try:
        adopt_data_folder()
        window = MainWindow(data_folder())
    except MammoscopeError as error:
        _refuse(str(error))
        return 1
    with watching(window):
        window.show()
        if paths:
            window.reading.library.open(paths)
        status = application.exec()
    if archive := window.reading.upkeep.to_restore:
        Restoring(data_folder(), archive).exec()
    return status


def _refuse(reason: str) -> None:
    print(reason, file=sys.stderr)
    Notice(None, "Mammoscope cannot start", reason).exec()
