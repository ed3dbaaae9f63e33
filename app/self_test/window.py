"""The real window opens an image, and turns to the curation screen."""

import os
import time
from pathlib import Path

from app.self_test.outcome import expect
from cad_core.workstation.settings import Settings, save_settings

_PATIENCE_S = 120


def check_window(piece: Path, home: Path) -> None:
    from PySide6.QtCore import QLoggingCategory

    from app.launch import start_qt
    from app.window import MainWindow

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QLoggingCategory.setFilterRules("*.warning=false")  # of all that a screen has and this lacks
    save_settings(home, Settings(works_ahead=False))
    application = start_qt()
    expect(not application.windowIcon().pixmap(32).isNull(), "the icon cannot be drawn")
    window = MainWindow(home)
    try:
        window.show()
        empty, screen = window.grab().toImage(), window.reading
        screen.library.open([piece])
        deadline = time.monotonic() + _PATIENCE_S
        while not (screen.exam.active or screen.library.problems or time.monotonic() > deadline):
            application.processEvents()
            time.sleep(0.01)
        expect(screen.exam.active, f"the image did not open. {' '.join(screen.library.problems)}")
        expect(window.grab().toImage() != empty, "the image was not drawn")
        window.show_curation().grab()
    finally:
        window.close()
