"""The named windows of the active image."""

from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton

from app.reading.display import Windowing
from app.reading.exam import Exam


def choose_preset(exam: Exam, name: str | None) -> None:
    exam.show(windowing=Windowing(name, invert=exam.display.windowing.invert))


def next_preset(exam: Exam) -> None:
    if film := exam.active:
        names = list(dict.fromkeys(window.name for window in film.mammogram.grey_scale.windows))
        now = names.index(film.window(exam.display.windowing.preset).name)
        choose_preset(exam, names[(now + 1) % len(names)])


class PresetButton(QToolButton):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self.setText("Window ▾")
        self.setToolTip("Named windows (W steps through them)")
        self._exam = exam
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill)
        exam.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.setEnabled(self._exam.active is not None)

    def _fill(self) -> None:
        self.menu().clear()
        film, windowing = self._exam.active, self._exam.display.windowing
        for window in film.mammogram.grey_scale.windows if film else ():
            choose = partial(choose_preset, self._exam, window.name)
            action = self.menu().addAction(window.name.replace("&", "&&"), choose)
            action.setCheckable(True)
            action.setChecked(film is not None and windowing.window(film) == window)
