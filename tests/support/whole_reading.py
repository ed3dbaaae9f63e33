"""One study from its files to its exported report, then three faults that quote the patient.

python -m tests.support.whole_reading STUDY OUT
"""

import contextlib
import socket
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from app.crashes.notice import watching
from app.launch import start_qt
from cad_core.curation.log import data_folder
from tests.support.reader import Reader

study, out = map(Path, sys.argv[1:])
QFileDialog.getExistingDirectory = lambda *_: str(out)
QFileDialog.getSaveFileName = lambda *_: (str(out / "report.pdf"), "")
qt_api.set_qt_api("pyside6")
application, reader = start_qt(), Reader(QtBot(None), data_folder())
screen, exam = reader.screen, reader.exam


def fail(*_):
    raise ValueError(exam.study.images[0])


with watching(reader.window):
    reader.open(study)
    reader.press("Space", "H", "N", "Y")
    screen.report.grades["L", "assessment"].chosen.emit("4")
    reader.press("Ctrl+Return")
    reader.dialog.signer.setText("Dr A")
    reader.answer()
    reader.press("Ctrl+Shift+P")
    screen.run("save-dicom")
    reader.dialog.model.setChecked(True)
    reader.answer()

    exam.decoding.submit("fault", fail, print, screen.library.report)
    QTimer.singleShot(0, fail)
    (thread := threading.Thread(target=fail)).start()
    thread.join()
    reader.wait()
    reader.close()

print("DONE", file=sys.stderr, flush=True)
with socket.socket() as own, contextlib.suppress(PermissionError):
    own.bind(("127.0.0.1", 0))
    own.connect(own.getsockname())  # to show that a connection would have been noticed
