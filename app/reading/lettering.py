"""Lines of text on a viewport."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from app import theme

MARGIN_PX = 8
_BACKING = QColor(0, 0, 0, 215)
"""Dark enough for quiet text on a film's white edge."""


class Line(NamedTuple):
    text: str
    colour: str = theme.QUIET
    large: bool = False


def draw_block(
    painter: QPainter,
    lines: Sequence[Line],
    corner: QPointF,
    right: bool = False,
    bottom: bool = False,
    backed: bool = False,
) -> None:
    """Lines of plain text with one corner at a point, moved as need be to stay in the viewport."""
    plain, large = painter.font(), QFont(painter.font())
    large.setPointSizeF(plain.pointSizeF() * 1.4)
    large.setBold(True)
    room = painter.window().adjusted(MARGIN_PX, 0, -MARGIN_PX, 0)
    flags = Qt.TextFlag.TextWordWrap | (
        Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    )
    fonts = [large if line.large else plain for line in lines]
    sizes = [
        QFontMetrics(font).boundingRect(room, flags, line.text).size()
        for line, font in zip(lines, fonts, strict=True)
    ]
    width = min(room.width(), max((size.width() for size in sizes), default=0) + 1)
    height = sum(size.height() for size in sizes)
    x, y = round(corner.x()) - right * width, round(corner.y()) - bottom * height
    if backed:
        if not painter.window().adjusted(-40, -40, 40, 40).contains(x, y):
            return
        x = max(4, min(x, painter.window().width() - width - 4))
        y = max(2, min(y, painter.window().height() - height - 2))
        painter.fillRect(QRect(x - 3, y - 1, width + 6, height + 2), _BACKING)
    for line, font, size in zip(lines, fonts, sizes, strict=True):
        painter.setFont(font)
        place = QRect(x + right * (width - size.width() - 1), y, size.width() + 1, size.height())
        painter.fillRect(place.adjusted(-2, 0, 2, 0), _BACKING)
        painter.setPen(QColor(line.colour))
        painter.drawText(place, flags, line.text)
        y += size.height()
    painter.setFont(plain)
