"""A chart of lines, drawn in the window's colours."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from app import theme
from cad_core.learning.evaluation.results import Chart

COLOURS = theme.ACCENT, theme.CAUTION, "#c79bf2", theme.READER, theme.FAULT, theme.TEXT
_FEW_POINTS = 30
_MOST_TICKS = 6


class Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._names: Sequence[str] = ()
        self._reach = 1.0
        self.setMinimumSize(260, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_chart(self, chart: Chart | None, names: Sequence[str] = (), reach: float = 1) -> None:
        """A line's colour follows its place among `names`. The x axis goes at least to `reach`."""
        self.chart, self._reach = chart, reach
        self._names = names or list(chart.lines if chart else ())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (chart := self.chart):
            return
        points = [point for line in chart.lines.values() for point in line]
        xs = _ticks(max([self._reach, *(x for x, _ in points)]))
        ys = _ticks(max([1, *(y for _, y in points)]))
        em = self.fontMetrics().height()
        with QPainter(self) as painter:
            top = self._paint_legend(painter, chart) + em
            frame = QRectF(self.rect()).adjusted(3.4 * em, top, -em, -2.8 * em)

            def place(x: float, y: float) -> QPointF:
                return frame.bottomLeft() + QPointF(
                    x / xs[-1] * frame.width(), -y / ys[-1] * frame.height()
                )

            painter.fillRect(frame, QColor(theme.FIELD))
            for ticks, ends, offset in (
                (xs, lambda x: (place(x, 0), place(x, ys[-1])), QPointF(0, 0.8 * em)),
                (ys, lambda y: (place(0, y), place(xs[-1], y)), QPointF(-1.1 * em, 0)),
            ):
                for tick in ticks:
                    painter.setPen(QColor(theme.LINE))
                    painter.drawLine(*ends(tick))
                    _write(painter, ends(tick)[0] + offset, f"{tick:g}")
            _write(painter, QPointF(frame.center().x(), frame.bottom() + 2 * em), chart.x)
            painter.rotate(-90)
            _write(painter, QPointF(-frame.center().y(), 0.6 * em), chart.y)
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if chart.has_diagonal:
                painter.setPen(QPen(QColor(theme.QUIET), 1, Qt.PenStyle.DotLine))
                painter.drawLine(place(0, 0), place(1, 1))
            for name, line in chart.lines.items():
                placed = [place(*point) for point in line]
                painter.setPen(QPen(self._colour(name), 1.6))
                painter.setBrush(self._colour(name))
                painter.drawPolyline(placed)
                for point in placed if len(placed) <= _FEW_POINTS else ():
                    painter.drawEllipse(point, 2, 2)

    def _paint_legend(self, painter: QPainter, chart: Chart) -> float:
        """Returns where it ends, downwards."""
        metrics = self.fontMetrics()
        left = x = 3.4 * metrics.height()
        y = float(metrics.ascent())
        for name in chart.lines:
            width = metrics.horizontalAdvance(text := f"● {name}    ")
            if x > left and x + width > self.width():
                x, y = left, y + metrics.height()
            painter.setPen(self._colour(name))
            painter.drawText(QPointF(x, y), text)
            x += width
        return y

    def _colour(self, name: str) -> QColor:
        return QColor(COLOURS[self._names.index(name) % len(COLOURS)])


def _write(painter: QPainter, middle: QPointF, text: str) -> None:
    painter.setPen(QColor(theme.QUIET))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
    painter.drawText(QRectF(middle - QPointF(1, 1), middle + QPointF(1, 1)), flags, text)


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to at least this."""
    unit = 10 ** math.floor(math.log10(highest / _MOST_TICKS))
    step = next(n * unit for n in (1, 2, 5, 10) if n * unit * _MOST_TICKS >= highest)
    return [round(n * step, 6) for n in range(math.ceil(highest / step - 1e-6) + 1)]
