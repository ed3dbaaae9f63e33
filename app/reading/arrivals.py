"""A study's views on their way from the decoders to their first paint."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from app.jobs import Jobs
from app.reading.camera import Pair
from app.reading.film import Film
from app.reading.picture import Picture, hand_out, prepared

if TYPE_CHECKING:
    from app.reading.exam import Exam

_GATHER_MS = 200
_PAINT_PATIENCE_S = 0.2


class Arrivals(QObject):
    """Views that arrive close together are shown together, so that the fit never jumps."""

    def __init__(self, exam: Exam, show: Callable[[], None]) -> None:
        """`show` is to `take` the films."""
        super().__init__(exam)
        self._exam, self._show = exam, show
        self.films: dict[Path, Film] = {}
        """Decoded, but not yet the exam's."""
        self.first_view: Pair | None = None
        """The viewports' size when the study opened, as the next one's will be."""
        self.device_ratio = 1.0
        self._fitting = Jobs("Fitting", 1, self)
        self._gathering = QTimer(self, interval=_GATHER_MS, singleShot=True)
        self._gathering.timeout.connect(self._fit)
        self._is_painted = threading.Event()
        self._is_painted.set()

    def begin(self) -> None:
        """Another study has been opened, or none."""
        self.take()
        if self._exam.study:
            self._is_painted.clear()

    def add(self, path: Path, film: Film) -> None:
        self.films[path] = film
        if not self._are_more_coming:
            self._fit()
        elif not self._gathering.isActive():
            self._gathering.start()

    def take(self) -> dict[Path, Film]:
        self._gathering.stop()
        self._fitting.cancel_all()
        films, self.films = self.films, {}
        return films

    def close(self) -> None:
        self._gathering.stop()
        self._fitting.close()

    def note_painted(self, device_ratio: float) -> None:
        self.device_ratio = device_ratio
        if not (self._is_painted.is_set() or self._are_more_coming or self._fitting.busy):
            self.first_view = self._exam.camera.viewport_px
            QTimer.singleShot(0, self, self._is_painted.set)  # after the other viewports

    def give_way(self) -> None:
        """For a worker whose result is not yet wanted: it would slow a new study's first paint."""
        self._is_painted.wait(_PAINT_PATIENCE_S)

    @property
    def _are_more_coming(self) -> bool:
        return any(image.path in self._exam.decoding for image in self._exam.arrangement.shown)

    def _fit(self) -> None:
        """To resample several views would stall, so a worker does."""
        exam = self._exam
        arrangement, films = exam.arrangement, exam.films | self.films
        shown = [films[image.path] for image in arrangement.shown if image.path in films]
        if len(shown) < 2 or not any(film in shown for film in self.films.values()):
            self._show()
            return
        self._gathering.stop()
        camera = replace(exam.camera)
        camera.frame(shown, [*arrangement.images, *arrangement.prior_images])
        work = partial(prepared, shown, camera, self.device_ratio, exam.display)

        def done(pictures: dict[Film, Picture]) -> None:
            hand_out(pictures)
            self._show()

        self._fitting.submit("fit", lambda _: work(), done, lambda _: self._show())
