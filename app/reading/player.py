"""Scrolling and playing a stack: every frame is painted, and only a few are held at a time."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from app.jobs import Jobs
from app.reading.exam import Exam
from app.reading.film import Film
from cad_core.curation import verdicts
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import Reason
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import Mammogram, load
from cad_core.imaging.pyramid import Pyramid

FRAMES_AHEAD = 3
_PLAY_MS, _SCROLL_MS = 80, 16

_Frame = tuple[Mammogram, Pyramid, dict[Box, Reason]]


class Player(QObject):
    turned = Signal()
    """A new frame is to be painted at once, before the next takes its place."""

    def __init__(self, exam: Exam, log: DecisionLog) -> None:
        super().__init__(exam)
        self._exam, self._log = exam, log
        self.jobs = Jobs("Opening frames", 2, self)
        self.is_playing = False
        self.frames: dict[int, _Frame] = {}
        self._film: Film | None = None
        self._target, self._direction = 0, 1
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        exam.changed.connect(self._drop_if_hidden)

    @property
    def is_moving(self) -> bool:
        return self._film is not None and self._target != self._film.mammogram.frame

    def step(self, film: Film, by: int) -> None:
        """Turning back takes effect at once, however far the decoder is behind."""
        goes_on = film is self._film and not self.is_playing and by * self._direction >= 0
        self.go_to(film, (self._target if goes_on else film.mammogram.frame) + by)

    def go_to(self, film: Film, frame: int, plays: bool = False) -> None:
        if film is not self._film:
            self.stop()
        self._film, self.is_playing = film, plays
        self._target = max(0, min(frame, film.header.frames - 1))
        self._advance()

    def toggle(self) -> None:
        if film := self._exam.active:
            end = film.mammogram.frame if self.is_playing else film.header.frames
            self.go_to(film, end, not self.is_playing)

    def stop(self) -> None:
        self.jobs.cancel_all()
        self._timer.stop()
        self._film, self.frames, self.is_playing = None, {}, False

    def _drop_if_hidden(self) -> None:
        film = self._film
        if film and (
            self._exam.films.get(film.header.path) is not film
            or film.header not in self._exam.arrangement.shown
        ):
            self.stop()

    def _advance(self) -> None:
        if (film := self._film) is None or self._timer.isActive():
            return
        now = film.mammogram.frame
        if self.is_playing and now == self._target:
            self._target = 0 if now else film.header.frames - 1
        if now == self._target:
            return
        self._direction = 1 if self._target > now else -1
        if frame := self.frames.pop(now + self._direction, None):
            self.frames[now] = film.mammogram, film.pyramid, film.flags
            film.mammogram, film.pyramid, film.flags = frame
            film.tiles = {}
            self._timer.start(_PLAY_MS if self.is_playing else _SCROLL_MS)
            self.turned.emit()
            if self._exam.is_current(film):
                self._exam.draft.note_viewed(film)
            if self._exam.display.grid and not self.is_moving:
                self._exam.show()
        self._prefetch(film)

    def _prefetch(self, film: Film) -> None:
        now, header = film.mammogram.frame, film.mammogram.header
        self.frames = {n: each for n, each in self.frames.items() if abs(n - now) <= FRAMES_AHEAD}

        def decode(number: int, _: Progress) -> _Frame:
            mammogram = load(header, number)
            return mammogram, Pyramid(mammogram), verdicts.flags(self._log, mammogram.digest)

        for ahead in range(1, FRAMES_AHEAD + 1):
            number = now + ahead * self._direction
            if (
                0 <= number < header.frames
                and number not in self.frames
                and number not in self.jobs
            ):
                self.jobs.submit(number, partial(decode, number), self._decoded, self._failed)

    def _decoded(self, frame: _Frame) -> None:
        self.frames[frame[0].frame] = frame
        self._advance()

    def _failed(self, error: MammoscopeError) -> None:
        self.stop()
        self._exam.failed.emit(error)
