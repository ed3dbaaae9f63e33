"""Where the active stack is, with a slider and a button to move it."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from app.reading.exam import Exam
from app.reading.player import Player
from app.widgets import letters_px, row, tool_button


class StackBar(QWidget):
    def __init__(self, exam: Exam, player: Player) -> None:
        super().__init__()
        self._exam, self._player = exam, player
        self.play, self.slider = tool_button("Play or pause", player.toggle), QSlider()
        self.slider.setOrientation(Qt.Orientation.Horizontal)
        self.slider.setFixedWidth(letters_px(self, 24))
        self.slider.valueChanged.connect(self._go_to)
        for each in (self.play, self.slider):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self.play, self.slider, margin=(0, 0, 10, 0)))
        for signal in (exam.changed, player.turned):
            signal.connect(self._refresh)
        self.hide()

    def _go_to(self, frame: int) -> None:
        if film := self._exam.active:
            self._player.go_to(film, frame)

    def _refresh(self) -> None:
        film = self._exam.active
        self.setVisible(film is not None and film.header.frames > 1)
        if film and not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(film.header.frames - 1)
                self.slider.setValue(film.mammogram.frame)
