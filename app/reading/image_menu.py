"""The right-click menu of an image: its spots, flags, measurements, side and view."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.measuring import Measurements
from app.reading.models.close_up import CloseUp, can_explain
from app.widgets import pop_up
from cad_core.curation.verdicts import Reason
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Side
from cad_core.imaging.names import VIEWS

_SIDES: dict[str, Side] = {"Right": "R", "Left": "L"}
_SPOT_MM = 12


def image_menu(
    parent: QWidget,
    exam: Exam,
    measurements: Measurements,
    film: Film,
    at_px: tuple[float, float],
    tile_px: Box | None,
) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if can_explain(exam, film) and film.box_px.contains(*at_px):
        reach_px = _SPOT_MM / 2 / min(exam.camera.pixel_mm(film))
        spot_px = tile_px or Box.around([np.subtract(at_px, reach_px), np.add(at_px, reach_px)])
        menu.addAction(
            f"Explain this {'patch' if tile_px else 'spot'}…",
            lambda: pop_up(CloseUp(parent, exam, film, spot_px, None)),
        )
        menu.addSeparator()
    if tile_px:
        for reason in Reason:
            if reason is not Reason.UNSTATED:
                menu.addAction(f"Flag: {reason.lower()}", partial(exam.flag, film, tile_px, reason))
    for box_px in film.flags if exam.display.grid else ():
        if box_px.contains(*at_px):
            title = f"Remove the {box_px.width} px flag"
            menu.addAction(title, partial(exam.flag, film, box_px, None))
    for each in film.measurements:
        menu.addAction(f"Remove {each.reading}", partial(measurements.remove, film, each))
    menu.addSeparator()
    for name, side in _SIDES.items():
        views = menu.addMenu(f"Set as {name.lower()} breast")
        for view in VIEWS:
            views.addAction(side + view, partial(exam.set_view, film, (side, view)))
    if film.header != film.mammogram.header:
        menu.addAction("Use the file's side and view", partial(exam.set_view, film, None))
    return menu
