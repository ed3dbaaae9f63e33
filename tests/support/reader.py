"""Works the real window with keys and mouse, as a reader would."""

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from app.jobs import Jobs
from app.reading.models.outcomes import outcome_lines
from app.window import MainWindow
from cad_core.workstation.settings import load_settings, save_settings

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class Reader:
    def __init__(self, qtbot, home):
        self.qtbot, self.home = qtbot, home
        # Working ahead costs every test time; those that are about it turn it on.
        # So does the slower model.
        save_settings(home, replace(load_settings(home), works_ahead=False, models=("hybrid",)))
        self.start()

    def start(self):
        self.window = MainWindow(self.home)
        self.screen, self.exam = self.window.reading, self.window.reading.exam
        self.window.showNormal()
        self.window.resize(1500, 900)
        self.activate(self.window)

    def close(self):
        self.window.close()
        self.window.deleteLater()

    def restart(self):
        self.close()
        self.start()

    def wait(self):
        def is_idle():
            is_scrolling = self.screen.player.is_moving and not self.screen.player.is_playing
            return not is_scrolling and not any(j.busy for j in self.window.findChildren(Jobs))

        self.until(is_idle)
        QApplication.processEvents()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    @property
    def dialog(self):
        """The one that is open."""
        dialogs = [each for each in self.window.findChildren(QDialog) if each.isVisible()]
        return dialogs[-1] if dialogs else None

    def answer(self):
        """Presses the open dialog's main button."""
        self.click(self.dialog.action)
        self.activate(self.dialog or self.window)

    def activate(self, window):
        """`waitActive` would not wait: to Qt, a dialog is active while its parent has the keys."""
        window.activateWindow()
        self.qtbot.waitUntil(lambda: QApplication.activeWindow() is window, timeout=30_000)

    def type(self, text):
        """Into whichever widget has the focus; a tab moves on."""
        for character in text:
            key = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}.get(character, character)
            QTest.keyClick(QApplication.focusWidget(), key)
        self.wait()

    def words(self, widget):
        return "\n".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())

    def open(self, *paths):
        self.screen.library.open(paths)
        self.wait()

    def press(self, *keys, wait=True):
        for key in keys:
            QTest.keySequence(self.window, QKeySequence(key))
            if wait:
                self.wait()

    @property
    def titles(self):
        return [viewport.slot.title for viewport in self.screen.lightbox.viewports]

    @property
    def analysis(self):
        """The active image's only one."""
        (analysis,) = self.exam.active.analyses.values()
        return analysis

    def outcomes(self, viewport=None):
        """What a viewport says of the models."""
        slot = (viewport or self.viewport()).slot
        return outcome_lines(self.exam, [slot.image], self.exam.sweeps_in(slot))

    def viewport(self, title=None):
        return self.screen.lightbox.viewports[self.titles.index(title) if title else 0]

    def point(self, viewport, x_px, y_px):
        """Where a stored pixel is on a viewport."""
        return viewport.to_viewport(viewport.film).map(QPointF(x_px, y_px)).toPoint()

    def click(self, widget, at=None, button=LEFT):
        QTest.mouseClick(widget, button, pos=widget.rect().center() if at is None else at)
        self.wait()

    def drag(self, widget, start, end, button=LEFT):
        QTest.mousePress(widget, button, pos=start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, button, pos=end)
        self.wait()

    def wheel(self, widget, at, notches):
        turn = QPoint(0, 120 * notches)
        rest = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(widget, QWheelEvent(at, at, QPoint(), turn, *rest, False))

    def choose_from_menu(self, *titles):
        menu = popup = QApplication.activePopupWidget()
        for title in titles:
            action = next(each for each in menu.actions() if each.text() == title)
            menu = action.menu()
        action.trigger()
        popup.close()
        self.wait()


def seen(widget):
    """What the widget shows, as RGB."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return pixels[..., :3].astype(int)
