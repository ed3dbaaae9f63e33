"""Keeps measurements with the pixels that they were made on, so a prior shows its own."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject

from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.measurement import Measurement
from app.reading.player import Player
from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError

_TOPIC = _SUBJECT = "measurements"


class Measurements(QObject):
    def __init__(self, exam: Exam, player: Player, log: DecisionLog) -> None:
        super().__init__(exam)
        self._exam, self._log = exam, log
        self._frames: WeakKeyDictionary[Film, int] = WeakKeyDictionary()
        """The frame whose measurements each film holds."""
        for signal in (exam.changed, player.turned):
            signal.connect(self._load)

    def keep(self, film: Film, measurements: Sequence[Measurement]) -> None:
        """The film shows them only if they are on disk."""
        stored = [(each.start_px, each.end_px, each.is_ellipse) for each in measurements]
        try:
            self._log.record(film.mammogram.digest, _TOPIC, _SUBJECT, stored)
        except MammoscopeError as error:
            self._exam.failed.emit(MammoscopeError(f"Not saved: {error}"))
        self._read(film)
        self._exam.moved.emit()

    def remove(self, film: Film, measurement: Measurement) -> None:
        self.keep(film, [each for each in film.measurements if each != measurement])

    def clear(self) -> None:
        """Only what is on screen."""
        for image in self._exam.arrangement.shown:
            if (film := self._exam.films.get(image.path)) and film.measurements:
                self.keep(film, ())

    def _load(self) -> None:
        for film in list(self._exam.films.values()):
            if self._frames.get(film) != film.mammogram.frame:
                self._read(film)

    def _read(self, film: Film) -> None:
        mammogram, film.measurements = film.mammogram, []
        self._frames[film] = mammogram.frame
        try:
            stored = self._log.latest(mammogram.digest, _TOPIC).get(_SUBJECT, ())
        except MammoscopeError as error:
            self._exam.failed.emit(error)
            return
        for start, end, is_ellipse in stored:
            film.measurements.append(
                Measurement(tuple(start), tuple(end), is_ellipse, mammogram.spacing)
            )
