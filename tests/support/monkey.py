"""Works the real window at random, and collects whatever goes wrong.

It stays inside its folder: servers, the keyring, child processes and file dialogs are stand-ins.
"""

import contextlib
import gc
import logging
import os
import random
import sys
import threading
import time
import traceback
from unittest.mock import Mock, patch

import numpy as np
from PySide6 import QtWidgets
from PySide6.QtCore import QEvent, QPoint, Qt, QThread, QTimer, qInstallMessageHandler
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from app.jobs import Jobs
from app.page import Page
from app.window import MainWindow
from cad_core.curation.log import HOME_VARIABLE
from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Look, ScoreClass, Tiling
from cad_core.reporting.store import ReportStore
from cad_core.workstation.settings import Server
from tests.support.datasets import create, write_collection, write_picture
from tests.support.images import phantom, write_dicom
from tests.support.keyring import MemoryKeyring
from tests.support.packs import write_close_up, write_pack
from tests.support.reader import LEFT, RIGHT
from tests.support.reports import report_on

_PLAIN_KEYS = [
    "Tab",
    "Tab",
    "Shift+Tab",
    "Up",
    "Down",
    "Left",
    "Right",
    "Shift+Right",
    "Return",
    "Esc",
    "Space",
    "Backspace",
]
_LETTERS = "abcimnrs01245 &<"
_WORKED = (
    *(QtWidgets.QAbstractButton, QtWidgets.QAbstractItemView, QtWidgets.QAbstractSpinBox),
    *(QtWidgets.QComboBox, QLineEdit, QtWidgets.QSlider, QtWidgets.QTabBar),
)
_LEFT_ALONE = ("quit", "restore", "self-test")
_PATIENCE_S = 120


def write_studies(folder):
    """Small studies of every shape, in the groups that are opened together."""

    def view(name, title, seed, frames=0, **more):
        grey = phantom(360, 240, seed)[0][:, :: -1 if title[0] == "R" else 1]
        pixels = np.stack([grey + n for n in range(frames)]) if frames else grey
        tags = {"ImageLaterality": title[0], "ViewPosition": title[1:], "PatientName": "Doe^Jane"}
        tags |= {"ImagerPixelSpacing": [0.4, 0.4], "StudyDate": "20240301"}
        write_dicom(folder / name / f"{title}{seed}", pixels, **tags | more)

    for seed, title in enumerate(("RCC", "LCC", "RMLO", "LMLO")):
        view("current", title, seed)
        view("prior", title, 10 + seed, StudyDate="20220301", StudyInstanceUID="1.2.22")
    view("prior", "LCC", 15, StudyDate="20200301", StudyInstanceUID="1.2.20")
    view("late", "LXCCL", 20)
    view("late", "LCC", 21, frames=5)
    for seed, title in enumerate(("RCC", "RMLO", "RMLO"), 30):
        view("one breast", title, seed, PatientID="B2", StudyInstanceUID="1.5")
    write_close_up(folder / "odd" / "spot", PatientID="C3", StudyInstanceUID="1.6")
    write_picture(folder / "odd" / "picture.png", phantom(300, 200)[0])
    write_dicom(folder / "odd" / "blank", np.zeros((40, 30), np.uint8), PatientID="D4")
    cut = write_dicom(folder / "odd" / "cut", phantom(90, 60)[0], PatientID="E5")
    cut.write_bytes(cut.read_bytes()[:-2000])
    return sorted(folder.iterdir())


class Monkey:
    def __init__(self, folder, seed):
        self.folder, self.home, self.random = folder, folder / "home", random.Random(seed)
        self.faults, self.trail = [], []

    def run(self, actions):
        """Returns the faults. Jobs race with the actions, so a seed does not fix every one."""
        threads = set(threading.enumerate())
        with contextlib.ExitStack() as stack:
            self._fence(stack)
            self._listen(stack)
            self.studies = write_studies(self.folder / "studies")
            self.source = write_collection(self.folder / "source", range(3))
            self.dataset = create(self.folder / "set", self.source).folder
            self._start()
            self.window.reading.preferences.change(servers=(Server("PACS", host="stand-in"),))
            try:
                for _ in range(actions):
                    self._act()
                self.settle()
            except Exception:
                self._fault(traceback.format_exc())
            self._stop()
        return self.faults + [f"left {each}" for each in set(threading.enumerate()) - threads]

    def command(self):
        """The less one has been run the likelier it is, as some are seldom on offer."""
        actions = self.page.commands
        ids = [c.id for c in self.commands if c.id not in _LEFT_ALONE and actions[c.id].isEnabled()]
        (chosen,) = self.random.choices(ids, [(1 + self.trail.count(each)) ** -2 for each in ids])
        self.trail.append(chosen)
        actions[chosen].trigger()

    def key(self):
        bound = [c.key.split("; ")[0] for c in self.commands if c.id not in _LEFT_ALONE]
        keys = [each for each in bound if each not in ("", "/", ".")]
        key = self.random.choice(self.random.choice((keys, _PLAIN_KEYS)))
        self.trail.append(key)
        QTest.keySequence(self.focus, QKeySequence(key))

    def letters(self):
        for letter in self.random.choices(_LETTERS, k=3):
            self.trail.append(letter)
            QTest.keyClick(self.focus, letter)

    def click(self):
        widget, at = self._spot()
        is_own = type(widget).__module__.startswith("app.")
        button = self.random.choice((LEFT, LEFT, RIGHT)) if is_own else LEFT
        click = self.random.choice([QTest.mouseClick] * 5 + [QTest.mouseDClick])
        click(widget.window().windowHandle(), button, pos=at)

    def drag(self):
        """Sometimes a command comes while the button is down."""
        widget, at = self._spot(pictures_only=True)
        handle, button = widget.window().windowHandle(), self.random.choice((LEFT, LEFT, RIGHT))
        QTest.mousePress(handle, button, pos=at)
        for _ in range(2):
            at += QPoint(self.random.randint(-90, 90), self.random.randint(-90, 90))
            at = QPoint(
                np.clip(at.x(), 1, handle.width() - 1), np.clip(at.y(), 1, handle.height() - 1)
            )
            QTest.mouseMove(handle, at)
            if self.random.random() < 0.15 and not QApplication.activeModalWidget():
                self.command()
        QTest.mouseRelease(handle, button, pos=at)

    def wheel(self):
        widget, at = self._spot(pictures_only=True)
        turn = QPoint(0, self.random.choice((-600, -120, 30, 120, 600)))
        QTest.wheelEvent(widget.window().windowHandle(), at, turn)

    def resize(self):
        self.window.showNormal()
        self.window.resize(self.random.randint(200, 1200), self.random.randint(200, 900))

    def read(self):
        self.window.show_reading()

    def curate(self):
        self.window.show_curation().take_dropped(self.dataset)

    def create(self):
        self.window.show_curation().take_dropped(self.source)

    def look_at_mark(self):
        if self.page is self.window.reading and self.page.exam.study:
            self.page.exam.show(model=True)
            self.settle()
            self.page.run("next-finding")

    def open_study(self):
        self.window.reading.library.open(self.random.sample(self.studies, 2))

    def lose_images(self):
        """As when they expire, or leave the watched folder."""
        paths = sorted(self.random.choice(self.studies).iterdir())
        self.window.reading.library.forget(self.random.sample(paths, len(paths) // 2 + 1))

    def ready_to_sign(self):
        """Chance alone would seldom fill in a report."""
        exam = self.window.reading.exam
        if self.page is self.window.reading and exam.active and not exam.draft.report.signature:
            exam.draft.edit(lambda _: report_on(exam.active.header, signer=None))
            exam.preferences.change(signer="Dr A")
            self.page.run("sign")

    def answer(self):
        dialog = QApplication.activeModalWidget()
        self.random.choice((getattr(dialog, "action", Mock()).click, dialog.reject))()

    def restart(self):
        self._stop()
        self._start()

    def settle(self):
        deadline = time.monotonic() + _PATIENCE_S
        player = self.window.reading.player
        while busy := [each.title for each in self.window.findChildren(Jobs) if each.busy]:
            if player.is_playing:
                player.toggle()
            if time.monotonic() > deadline:
                raise TimeoutError(f"{busy} never ended")
            time.sleep(0.005)
            QApplication.processEvents()
        exam = self.window.reading.exam
        if exam.study and ReportStore(self.home).report(exam.study.id) != exam.draft.report:
            self._fault("The report on screen is not the one on disk")

    @property
    def page(self):
        return next(each for each in self.window.findChildren(Page) if each.isVisible())

    @property
    def commands(self):
        return [command for group in self.page.commands.groups for command in group.commands]

    @property
    def top(self):
        return QApplication.activeModalWidget() or self.window

    @property
    def focus(self):
        """A path is never edited, or it might lead out of the folder."""
        widget = self.top.focusWidget() or self.top
        if isinstance(widget, QLineEdit):
            widget.setReadOnly(os.sep in widget.text())
        return widget

    def _act(self):
        weights = {self.key: 16, self.letters: 3, self.click: 16, self.drag: 9, self.wheel: 3}
        weights |= {self.open_study: 2, self.lose_images: 0.4, self.settle: 8, self.restart: 0.2}
        if QApplication.activePopupWidget():
            weights = {self._choose: 1}
        elif QApplication.activeModalWidget():
            weights |= {self.answer: 30}
        else:
            weights |= {self.command: 35, self.resize: 1, self.read: 4, self.curate: 2}
            weights |= {self.create: 0.3, self.look_at_mark: 3, self.ready_to_sign: 0.2}
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.trail.append(f"{action.__name__}()")
        if not self.top.isActiveWindow():
            self.top.activateWindow()
        action()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _choose(self):
        popup = QApplication.activePopupWidget()
        if isinstance(popup, QMenu):
            menus = popup, *popup.findChildren(QMenu)
            spared = [self.page.commands[c.id] for c in self.commands if c.id in _LEFT_ALONE]
            actions = [a for each in menus for a in each.actions() if a not in spared]
            popup.close()
            if actions:
                self.random.choice(actions).trigger()
        else:
            for key in self.random.choices((Qt.Key.Key_Down, Qt.Key.Key_Up), (2, 1), k=3):
                QTest.keyClick(popup.focusWidget() or popup, key)
            QTest.keyClick(popup.focusWidget() or popup, Qt.Key.Key_Return)
            popup.close()

    def _spot(self, pictures_only=False):
        """A widget that answers to the mouse, and a point on it in its window."""
        shown = [each for each in self.top.findChildren(QWidget) if each.isVisible()]
        pictures = [each for each in shown if "mouseMoveEvent" in _own_names(each)]
        controls = [each for each in shown if isinstance(each, _WORKED) and each.isEnabled()]
        wants_picture = pictures and (pictures_only or self.random.random() < 0.4)
        widget = self.random.choice(pictures if wants_picture else controls or [self.top])
        share = self.random.random
        at = QPoint(int(widget.width() * share()), int(widget.height() * share() ** 1.5))
        self.trail.append(type(widget).__name__)
        return widget, widget.mapTo(widget.window(), at)

    def _start(self):
        self.window = MainWindow(self.home)
        self.window.showNormal()
        self.window.resize(1000, 600)
        timer = QTimer(self.window, interval=200)
        timer.timeout.connect(self._leave_inner_loop)
        timer.start()
        self.open_study()

    def _leave_inner_loop(self):
        """A button's menu keeps the click that opened it waiting."""
        if QThread.currentThread().loopLevel() and QApplication.activePopupWidget():
            self._choose()

    def _stop(self):
        self.window.close()
        QApplication.processEvents()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()

    def _fault(self, words):
        self.faults.append(f"{words}\nafter {' '.join(self.trail[-20:])}")

    def _listen(self, stack):
        def caught(_, error, *__):
            self._fault("".join(traceback.format_exception(error)))

        handler = logging.Handler()
        handler.emit = lambda record: self._fault(record.getMessage())
        logging.getLogger("app").addHandler(handler)
        stack.callback(logging.getLogger("app").removeHandler, handler)
        stack.enter_context(patch.object(sys, "excepthook", caught))
        stack.enter_context(patch.object(threading, "excepthook", lambda it: caught(*it)))
        stack.enter_context(patch("warnings.showwarning", lambda it, *_: self._fault(repr(it))))
        former = qInstallMessageHandler(lambda _, __, words: self._fault(f"Qt: {words}"))
        stack.callback(qInstallMessageHandler, former)

    def _fence(self, stack):
        def refuse(*_, **__):
            raise MammoscopeError("Not in this test.")

        def out(*_):
            return str(self.folder / "out" / self.random.choice("abc"))

        def some_folder(*_):
            pack = self.folder / "packs" / "triple"
            return str(self.random.choice(("", out(), pack, self.dataset, self.studies[0])))

        masses = (Look(("mass",), Tiling(0.4, 1024, 896, 16, 32)),)
        classes = ScoreClass("normal"), *(ScoreClass(f"{n}", "mass", n % 2 == 1) for n in range(4))
        write_pack(self.folder / "packs" / "hybrid", "hybrid", looks=masses, classes=classes)
        write_pack(self.folder / "packs" / "triple")
        stack.enter_context(contextlib.chdir(self.folder))
        stack.enter_context(MemoryKeyring.installed())
        stack.enter_context(patch.dict(os.environ, {HOME_VARIABLE: str(self.home)}))
        dialog = "PySide6.QtWidgets.QFileDialog"
        for name, stand_in in {
            "pathlib.Path.home": lambda: self.folder,
            "cad_core.inference.pack.BUNDLED": self.folder / "packs",
            "cad_core.pacs.client.Pacs": refuse,
            "cad_core.pacs.receiver.Receiver": refuse,
            "app.training.runs.launch": refuse,
            "app.training.measuring.launch": refuse,
            "app.reading.screen.sample_exams": lambda: self.studies[:1],
            f"{dialog}.getExistingDirectory": some_folder,
            f"{dialog}.getSaveFileName": lambda *_: (out(), ""),
            f"{dialog}.getOpenFileName": lambda *_: (out(), ""),
            f"{dialog}.getOpenFileNames": lambda *_: ([out()], ""),
            "PySide6.QtWidgets.QInputDialog.getText": lambda *_: ("A note", True),
            "PySide6.QtWidgets.QInputDialog.getItem": lambda *_: (self.random.choice("AB "), True),
        }.items():
            stack.enter_context(patch(name, stand_in))


def _own_names(widget):
    return {n for c in type(widget).__mro__ if c.__module__.startswith("app.") for n in vars(c)}
