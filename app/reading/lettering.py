"""Lines of text on a viewport."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter

from app import theme

MARGIN_PX = 8
_BACKING = QColor(0, 0, 0, 215)
"""Dark enough for quiet text on a film's white edge."""
_PADDING_PX = 2
_REMEMBERED = 128


class Line(NamedTuple):
    text: str
    colour: str = theme.QUIET
    large: bool = False


class _Strip(NamedTuple):
    image: QImage
    width: int
    height: int
    """Of the text, in Qt's pixels."""


def draw_block(
    painter: QPainter,
    lines: Sequence[Line],
    corner: QPointF,
    right: bool = False,
    bottom: bool = False,
    backed: bool = False,
) -> None:
    """Lines of plain text with one corner at a point, moved as need be to stay in the viewport."""
    font, room_px = QFont(painter.font()), painter.window().width() - 2 * MARGIN_PX
    ratio = painter.device().devicePixelRatioF()
    strips = [_strip(line, font, room_px, right, ratio) for line in lines]
    width = min(room_px, max((each.width for each in strips), default=0))
    height = sum(each.height for each in strips)
    x, y = round(corner.x()) - right * width, round(corner.y()) - bottom * height
    if backed:
        if not painter.window().adjusted(-40, -40, 40, 40).contains(x, y):
            return
        x = max(4, min(x, painter.window().width() - width - 4))
        y = max(2, min(y, painter.window().height() - height - 2))
        painter.fillRect(QRect(x - 3, y - 1, width + 6, height + 2), _BACKING)
    for each in strips:
        painter.drawImage(x + right * (width - each.width) - _PADDING_PX, y, each.image)
        y += each.height


@functools.lru_cache(_REMEMBERED)
def _strip(line: Line, font: QFont, room_px: int, right: bool, ratio: float) -> _Strip:
    """A line on its backing. A pan shows thirty in every frame, and seldom a new one."""
    if line.large:
        font = QFont(font)
        font.setPointSizeF(font.pointSizeF() * 1.4)
        font.setBold(True)
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    flags = Qt.TextFlag.TextWordWrap | side
    size = QFontMetrics(font).boundingRect(QRect(0, 0, room_px, 0), flags, line.text).size()
    place = QRect(_PADDING_PX, 0, size.width() + 1, size.height())
    padded = place.adjusted(-_PADDING_PX, 0, _PADDING_PX, 0)
    image = QImage(padded.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(_BACKING)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(QColor(line.colour))
        painter.drawText(place, flags, line.text)
    return _Strip(image, place.width(), place.height())
