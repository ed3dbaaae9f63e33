"""Works the curation screen of a `Reader`'s window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QToolButton

from tests.support.datasets import all_pixels


class Curator:
    def __init__(self, reader, monkeypatch):
        self.reader, self._monkeypatch = reader, monkeypatch
        QTest.mouseClick(reader.screen.findChild(QToolButton, "Curate"), Qt.MouseButton.LeftButton)
        self.screen = reader.window.curation
        self.view, self.gallery = self.screen.label_view, self.screen.label_view.gallery
        self.wait()

    @property
    def labelling(self):
        return self.view.labelling

    def wait(self):
        def is_idle():
            QApplication.processEvents()
            jobs = *self.screen.jobs, *self.screen.quick_jobs
            return not (
                any(each.busy for each in jobs) or self.screen.create_view.typing.isActive()
            )

        for _ in range(2):
            self.reader.qtbot.waitUntil(is_idle, timeout=60_000)

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.reader.window, QKeySequence(key))
            self.wait()

    def click(self, widget):
        assert widget.isVisible()
        self.reader.click(widget)
        self.wait()

    def answer(self, text):
        """What the next dialog is told."""
        text = str(text)
        for dialog, name, reply in (
            (QFileDialog, "getExistingDirectory", text),
            (QFileDialog, "getSaveFileName", (text, "")),
            (QFileDialog, "getOpenFileNames", ([text], "")),
            (QInputDialog, "getItem", (text, True)),
            (QInputDialog, "getText", (text, True)),
        ):
            self._monkeypatch.setattr(dialog, name, lambda *_, reply=reply: reply)

    def call_me(self, name):
        self.answer(name)
        self.click(self.screen.reader)

    def open(self, folder):
        self.answer(folder)
        self.press("Ctrl+O")

    def build(self, folder):
        self.screen.create_view.form.folder.setText(str(folder))
        self.wait()
        self.click(self.screen.create_view.build)

    def choose(self, codes):
        """Goes to the patch that looks like this."""
        same = (all_pixels(self.labelling.review.contents) == codes).all((1, 2))
        self.view.do(lambda labelling: labelling.go_to_row(same.argmax()))
        self.wait()

    def keep_all(self):
        for _ in range(0, len(self.labelling.queue), self.labelling.page_size):
            self.press("Space")

    def captions(self):
        return [self.gallery.caption(self.labelling, row)[0] for row in self.labelling.page()]
