"""From starting the process until its window has been painted and its event loop is free."""

from tests.benchmarks.timing import compared

_LEAVE_WHEN_USABLE = """
import os
from PySide6.QtWidgets import QApplication

def leave(_):
    while not any(each.isExposed() for each in QApplication.topLevelWindows()):
        QApplication.processEvents()
    QApplication.processEvents()
    os._exit(0)

QApplication.exec = leave
"""
_OURS = """
from app.start import main
main([])
"""
_BARE = """
import pyqtgraph
application = QApplication([])
window = pyqtgraph.GraphicsLayoutWidget()
window.addViewBox().addItem(pyqtgraph.ImageItem())
window.showMaximized()
application.exec()
"""


def rows(bench):
    ours, bare = (bench.process_seconds("-c", _LEAVE_WHEN_USABLE + each) for each in (_OURS, _BARE))
    yield compared("Start to a usable window", ours, {"A bare pyqtgraph window": bare}, 0.5)
