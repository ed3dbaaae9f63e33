"""The small map that shows where the view is, and what has been seen at full resolution."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from app import theme
from app.reading.film import Film
from app.reading.lettering import MARGIN_PX, Line, draw_block
from app.widgets import to_image
from cad_core.imaging.geometry import Box

_SIDE_PX = 110
_AIR_UNSEEN_SEEN = np.array([(0, 0, 0, 60), (90, 94, 100, 200), (52, 128, 140, 200)], np.uint8)


def draw_coverage(painter: QPainter, film: Film, in_view_px: Box) -> None:
    """On the side away from the chest wall, where it hides the least tissue."""
    coverage, turn, room = film.coverage, film.hung.orientation, painter.window()
    breast, seen = turn.apply(coverage.breast), turn.apply(coverage.seen)
    zoom = _SIDE_PX / max(breast.shape)
    width, height = breast.shape[1] * zoom, breast.shape[0] * zoom
    shown = np.s_[:: max(1, int(1 / zoom)), :: max(1, int(1 / zoom))]
    cells = breast[shown].view(np.uint8) + (breast[shown] & seen[shown])
    right = not film.hung.wall_on_right
    x = room.width() - MARGIN_PX - width if right else MARGIN_PX
    whole = QRectF(x, (room.height() - height) * 0.65, width, height)
    painter.drawImage(whole, to_image(_AIR_UNSEEN_SEEN.take(cells, axis=0)))
    to_map = np.diag([zoom, zoom, 1]) @ turn.matrix(*coverage.breast.shape) @ coverage.to_cells
    painter.setPen(QColor(theme.TEXT))
    painter.drawRect(QRectF(*in_view_px.transformed(to_map)).translated(whole.topLeft()) & whole)
    share = Line(f"{math.floor(100 * coverage.share)}% seen")
    corner = (whole.topRight() if right else whole.topLeft()) - QPointF(0, 2)
    draw_block(painter, [share], corner, right, bottom=True)
