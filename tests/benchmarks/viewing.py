"""Window, pan and zoom on four views, each step painted; and the step to the next study."""

from functools import partial

import pyqtgraph
from pydicom import uid
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.benchmarks.inputs import DIGITAL, FILM, exam, pictures
from tests.benchmarks.timing import compared
from tests.benchmarks.window import Window, show

STEPS, NOTCHES = 16, 8
_PAN_ZOOMS = (2, 7)
"""In notches of the wheel from the fitted image."""


class Ours:
    def __init__(self, window):
        self._window, self._viewport = window, window.screen.lightbox.viewports[1]
        self._middle = self._viewport.rect().center()

    def reset(self, notches=0):
        self._window.screen.run("reset")
        self._turn(notches)
        self._window.rest()

    def change_window(self):
        self._drag(Qt.MouseButton.RightButton)

    def pan(self):
        self._drag(Qt.MouseButton.LeftButton)

    def zoom(self):
        for step in range(STEPS):
            self._turn(1 if step < NOTCHES else -1)

    def _drag(self, button):
        QTest.mousePress(self._viewport, button, pos=self._middle)
        for step in range(1, STEPS + 1):
            QTest.mouseMove(self._viewport, at := self._middle - QPoint(7, 11) * step)
            QApplication.processEvents()
        QTest.mouseRelease(self._viewport, button, pos=at)

    def _turn(self, notches):
        at, turn = self._middle, QPoint(0, 120 * notches)
        rest = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(self._viewport, QWheelEvent(at, at, QPoint(), turn, *rest, False))
        QApplication.processEvents()


class Plain:
    """Row-major and without `autoDownsample`, which is the quickest that pyqtgraph gets."""

    def __init__(self, arrays):
        self.widget = pyqtgraph.GraphicsLayoutWidget()
        self._items = [pyqtgraph.ImageItem(a, axisOrder="row-major") for a in arrays]
        self._boxes = [
            self.widget.addViewBox(*divmod(n, 2), lockAspect=True, invertY=True) for n in range(4)
        ]
        for box, image in zip(self._boxes, self._items, strict=True):
            box.addItem(image)
        show(self.widget)

    def show(self, greys):
        for image, grey in zip(self._items, greys, strict=True):
            image.setImage(grey, levels=(0, 255))
        self._step(self._boxes, lambda box: box.autoRange(0))

    def reset(self, notches=0):
        self._step(self._boxes, lambda box: box.autoRange(0))
        self._turn(notches)

    def change_window(self):
        for step in range(STEPS):
            self._step(self._items, lambda image, low=20 * step: image.setLevels((low, 4000)))

    def pan(self):
        for _ in range(STEPS):
            self._step(self._boxes, lambda box: box.translateBy((7, 11)))

    def zoom(self):
        for step in range(STEPS):
            self._turn(1 if step < NOTCHES else -1)

    def _turn(self, notches):
        self._step(self._boxes, lambda box: box.scaleBy((0.8**notches,) * 2))

    def _step(self, parts, change):
        for part in parts:
            change(part)
        self.widget.viewport().update()
        QApplication.processEvents()


def steps(bench, side):
    pans = [bench.seconds(side.pan, partial(side.reset, notches)) for notches in _PAN_ZOOMS]
    return {
        "Window change": bench.seconds(side.change_window, side.reset) / STEPS,
        "Pan": sum(pans) / len(pans) / STEPS,
        "Zoom": bench.seconds(side.zoom, side.reset) / STEPS,
    }


def next_study(bench, folders, works_ahead):
    """From the key until the four views are painted. No study has been on screen before."""
    with Window(bench, works_ahead=works_ahead) as window:
        window.open(*folders)
        return bench.seconds(lambda: (window.screen.run("next-study"), window.shown()), window.rest)


def rows(bench):
    for size, shape in (("", DIGITAL), (", film size", FILM)):
        with Window(bench, shows_worklist=False) as window:
            window.open(exam(bench, shape))
            ours = steps(bench, Ours(window))
        plain = Plain(pictures(shape))
        for work, seconds in steps(bench, plain).items():
            target = 2 if work == "Window change" else 1
            yield compared(f"{work}{size}", ours[work], {"pyqtgraph": seconds}, target)
        plain.widget.close()
        folders = [
            exam(bench, shape, uid.JPEGLosslessSV1, name) for name in "ABCDEF"[: bench.count(6)]
        ]
        cold = {"Opened cold": next_study(bench, folders, False)}
        yield compared(
            f"Next study, loaded ahead{size}", next_study(bench, folders, True), cold, 10
        )
