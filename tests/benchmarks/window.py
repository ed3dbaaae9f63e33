"""The real window, worked from a benchmark."""

import gc
import os

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QEventLoop
from PySide6.QtWidgets import QApplication

from app.jobs import Jobs
from app.launch import start_qt
from app.window import MainWindow
from cad_core.curation.log import HOME_VARIABLE
from cad_core.workstation.settings import load_settings, save_settings

MONITOR_PX = 2048, 2560
"""Five megapixels, upright."""


class Window:
    """On a new data folder, unless it is given one. It works ahead only if told to."""

    def __init__(self, bench, home=None, **settings):
        self.home = home or bench.new_folder()
        os.environ[HOME_VARIABLE] = str(self.home)
        settings = {"works_ahead": False, "models": ("hybrid",)} | settings
        save_settings(self.home, replace(load_settings(self.home), **settings))
        if not QApplication.instance():
            start_qt()
        gc.collect()  # what earlier windows have left
        self.main = MainWindow(self.home)
        self.screen, self.exam = self.main.reading, self.main.reading.exam
        self._jobs = self.main.findChildren(Jobs)
        show(self.main)
        self.rest()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.main.close()
        self.main.deleteLater()
        assert not self.screen.library.problems, self.screen.library.problems
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def open(self, *paths):
        """Until the first study's images are on screen."""
        self.screen.library.open(paths)
        until(lambda: not self.screen.library.jobs.busy)
        self.shown()

    def shown(self):
        viewports, exam = self.screen.lightbox.viewports, self.exam
        until(lambda: exam.unopened or all(each.film for each in viewports if each.slot.image))

    def rest(self):
        until(lambda: not any(jobs.busy for jobs in self._jobs))

    def clear(self):
        self.rest()
        library = self.screen.library
        library.forget({image.path for study in library.studies for image in study.images})
        self.rest()


def show(widget):
    widget.showNormal()
    widget.resize(*MONITOR_PX)
    until(lambda: widget.windowHandle().isExposed())


def until(condition):
    """Runs the event loop, asleep between events, and then paints what is left to paint."""
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
