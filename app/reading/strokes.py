"""Drags that draw: a measurement, a new finding, or a change to a mark."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF
from PySide6.QtGui import QTransform

from app.reading.camera import Pair
from app.reading.display import Tool
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.measurement import Measurement
from app.reading.measuring import Measurements
from app.reading.report import marking
from cad_core.imaging.geometry import Box

_GRIP_PX = 9


class Stroke:
    box_px: Box | None = None
    """The mark as it would be, to be drawn meanwhile."""

    def reach(self, point_px: Pair) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """The button is let go."""


class _Measuring(Stroke):
    def __init__(self, store: Measurements, film: Film, measurement: Measurement) -> None:
        self._store, self._film, self._measurement = store, film, measurement

    def reach(self, point_px: Pair) -> None:
        self._measurement.end_px = point_px
        if self._measurement not in self._film.measurements:
            self._film.measurements.append(self._measurement)

    def finish(self) -> None:
        self._store.keep(self._film, self._film.measurements)


class _Boxing(Stroke):
    def __init__(
        self, film: Film, shape: Callable[[Pair], Box], keep: Callable[[Box], None]
    ) -> None:
        self._film, self._shape, self._keep = film, shape, keep

    def reach(self, point_px: Pair) -> None:
        self.box_px = Box(*map(round, self._shape(point_px))).overlap(self._film.box_px)

    def finish(self) -> None:
        if self.box_px and self.box_px.area:
            self._keep(self.box_px)


def begin_stroke(
    exam: Exam, measurements: Measurements, film: Film, to_stored: QTransform, at: QPointF
) -> Stroke | None:
    """None if the drag is to pan."""
    tool, start = exam.display.tool, (to_stored.map(at).x(), to_stored.map(at).y())
    if tool in (Tool.RULER, Tool.ELLIPSE):
        begun = Measurement(start, start, tool is Tool.ELLIPSE, film.mammogram.spacing)
        return _Measuring(measurements, film, begun)
    if tool is Tool.MARK:
        return _Boxing(film, partial(_between, start), partial(marking.draw, exam, film))
    if exam.display.grid or not (box := marking.selected_box(exam, film)):
        return None
    adjust, to_viewport = partial(marking.adjust, exam, film), to_stored.inverted()[0]
    for index, corner in enumerate(box.corners):
        if (to_viewport.map(QPointF(*corner)) - at).manhattanLength() <= _GRIP_PX:
            return _Boxing(film, partial(_between, box.corners[index - 2]), adjust)
    # Only the edge moves it: a pan that starts inside must not alter a finding.
    rect, grip = to_viewport.mapRect(QRectF(*box)), QMarginsF(*[_GRIP_PX / 2] * 4)
    if (rect + grip).contains(at) and not (rect - grip).contains(at):
        return _Boxing(film, lambda end: Box.around(box.corners + np.subtract(end, start)), adjust)
    return None


def _between(start_px: Pair, end_px: Pair) -> Box:
    return Box.around([start_px, end_px])
