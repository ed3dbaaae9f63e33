"""The histogram with the triangle's construction, and a threshold to drag."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from app import theme
from app.reading.lettering import Line, draw_block
from cad_core.patches.mask import BreastMask
from cad_core.patches.threshold import FIXED_THRESHOLD, otsu

_OTSU, _FIXED = "#b592d6", "#8fbf88"


class Histogram(QWidget):
    dragged = Signal(int)
    dropped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._mask: BreastMask | None = None
        self.setMinimumWidth(280)
        self.setCursor(Qt.CursorShape.SplitHCursor)

    def show_mask(self, mask: BreastMask | None) -> None:
        self._mask = mask
        self.update()

    def x_of(self, level: float) -> float:
        return self._plot.left() + self._plot.width() * level / 255

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._mask is None:
            return
        mask, plot, triangle = self._mask, self._plot, self._mask.triangle
        tallest = max(1.0, triangle.histogram[triangle.peak])
        tissue = max(1.0, np.percentile(triangle.histogram[triangle.threshold :], 95))
        magnified = max(1, round(0.5 * tallest / tissue))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(plot, QColor(theme.FIELD))
            painter.setPen(Qt.PenStyle.NoPen)
            # The triangle's line is straight only on a linear scale, where the tissue is a sliver.
            for factor, colour in ((magnified, theme.LINE), (1, theme.QUIET)):
                heights = np.minimum(1, triangle.histogram * factor / tallest) * plot.height()
                tops = [QPointF(self.x_of(i), plot.bottom() - h) for i, h in enumerate(heights)]
                painter.setBrush(QColor(colour))
                painter.drawPolygon(QPolygonF([plot.bottomLeft(), *tops, plot.bottomRight()]))
            painter.setPen(QPen(QColor(theme.MARK), 1))
            peak = QPointF(self.x_of(triangle.peak), plot.top())
            painter.drawLine(peak, QPointF(self.x_of(triangle.end), plot.bottom()))
            levels = (
                ("In use", mask.threshold, theme.ACCENT),
                ("Triangle", triangle.threshold, theme.MARK),
                ("Otsu", otsu(mask.grey), _OTSU),
                ("Fixed", FIXED_THRESHOLD, _FIXED),
            )
            for _, level, colour in reversed(levels):
                in_use = colour == theme.ACCENT
                style = Qt.PenStyle.SolidLine if in_use else Qt.PenStyle.DashLine
                painter.setPen(QPen(QColor(colour), 1 + in_use, style))
                x = self.x_of(level)
                painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
            painter.setBrush(QColor(theme.ACCENT))
            painter.drawEllipse(QPointF(self.x_of(mask.threshold), plot.center().y()), 4, 4)
            key = [Line(f"{name} {level}", colour) for name, level, colour in levels]
            draw_block(painter, key, plot.topRight() + QPointF(-6, 4), right=True)
            painter.setPen(QColor(theme.QUIET))
            below, side = (
                QRectF(plot.bottomLeft(), plot.bottomRight() + QPointF(0, 30)),
                Qt.AlignmentFlag,
            )
            painter.drawText(below, side.AlignLeft, "0")
            painter.drawText(below, side.AlignHCenter, f"Grey level (dim: counts x{magnified})")
            painter.drawText(below, side.AlignRight, "255")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(self._level(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(self._level(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.dropped.emit(self._level(event))

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(6, 0, -6, -self.fontMetrics().height())

    def _level(self, event: QMouseEvent) -> int:
        level = (event.position().x() - self._plot.left()) / self._plot.width() * 255
        return min(254, max(0, round(level)))
