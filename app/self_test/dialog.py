"""The self-test from the Help menu. It has a process of its own, which a bad driver may kill."""

import sys
from pathlib import Path

from PySide6.QtCore import QProcess
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from app import PROGRAM
from app.cli.parser import SELF_TEST
from app.widgets import STRETCH, button, column, label, row


class SelfTest(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Self-test")
        self.verdict = label("Testing… Your data and settings are not touched.", "heading")
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setProperty("role", "field")
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        copy = button("Copy", lambda: QApplication.clipboard().setText(self.report.toPlainText()))
        note = label("The report holds no patient data.", "quiet", wrap=False)
        foot = row(note, STRETCH, copy, button("Close", self.reject))
        self.setLayout(column(self.verdict, self.report, foot, margin=(18, 16, 18, 14), spacing=10))
        self.resize(900, min(720, parent.height() - 60))
        self._said = b""
        self.process = process = QProcess(self)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        process.setWorkingDirectory(str(Path(__file__).parents[2]))
        process.readyRead.connect(self._listen)
        process.finished.connect(self._conclude)
        process.errorOccurred.connect(lambda: self._conclude(1))
        self.finished.connect(self._stop)
        if getattr(sys, "frozen", False):  # on Windows, the twin with a console
            process.start(str(Path(sys.executable).with_stem("mammoscope")), [SELF_TEST])
        else:
            process.start(sys.executable, ["-c", PROGRAM, SELF_TEST])

    def _listen(self) -> None:
        self._said += bytes(self.process.readAll().data())
        self.report.setPlainText(self._said.decode(errors="replace").strip())
        bar = self.report.verticalScrollBar()
        bar.setValue(bar.maximum())

    def _conclude(self, status: int) -> None:
        self.verdict.setText(
            "The self-test failed. Copy this report for your IT staff."
            if status
            else "The self-test passed."
        )

    def _stop(self) -> None:
        self.process.kill()
        self.process.waitForFinished()
