"""What the commands that change the view do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from app.reading.arrangement import Arrangement
from app.reading.display import MaskStyle, Windowing
from app.reading.exam import Exam
from app.reading.film import Film
from app.widgets import pop_up
from app.workstation.calibration import Calibration, monitor_name
from cad_core.errors import MammoscopeError
from cad_core.imaging.hanging import Layout

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen


def cycle(exam: Exam, field: str, choices: Sequence[object], **also: object) -> None:
    following = choices[(choices.index(getattr(exam.display, field)) + 1) % len(choices)]
    exam.show(**{field: following}, **also)


def toggle_mask_panel(exam: Exam) -> None:
    if not exam.display.mask_panel and exam.display.mask is MaskStyle.OFF:
        exam.show(mask=MaskStyle.OUTLINE)
    exam.show(mask_panel=not exam.display.mask_panel)


def invert(exam: Exam) -> None:
    now = exam.display.windowing
    # The same stretch of values stays in the window.
    exam.show(windowing=replace(now, invert=not now.invert, darkening=-now.darkening))


def fit(exam: Exam) -> None:
    exam.camera.reset()
    exam.moved.emit()


def reset(exam: Exam) -> None:
    exam.camera.reset()
    exam.show(windowing=Windowing())


def zoom(exam: Exam, factor: float) -> None:
    if film := exam.active:
        exam.camera.zoom_by(film, factor)
        exam.moved.emit()


def lay_out(exam: Exam, layout: Layout) -> None:
    exam.arrange(lambda arrangement: arrangement.set_layout(layout))
    exam.preferences.change(layout=layout.name)


def toggle_prior(arrangement: Arrangement) -> None:
    arrangement.compares = not arrangement.compares


def older(exam: Exam) -> None:
    if exam.prior:
        exam.arrangement.compares = True
        exam.compare_with(exam.priors[(exam.priors.index(exam.prior) + 1) % len(exam.priors)])


def actual_pixels(screen: ReadingScreen) -> None:
    if film := screen.exam.active:
        ratio = screen.lightbox.active_viewport.devicePixelRatioF()
        _set_scale(screen.exam, film, screen.exam.camera.actual_scale(film, ratio))


def true_size(screen: ReadingScreen) -> None:
    """A monitor's own account of its size is often wrong, so it has to be measured once."""
    exam, viewport = screen.exam, screen.lightbox.active_viewport
    px_per_mm = exam.preferences.now.monitor_px_per_mm.get(monitor_name(viewport))
    if not (film := exam.active):
        return
    if film.header.spacing is None:
        exam.failed.emit(MammoscopeError("This image states no scale, so it has no true size."))
    elif px_per_mm:
        _set_scale(exam, film, px_per_mm / viewport.devicePixelRatioF())
    else:
        calibration = Calibration(viewport, exam.preferences)
        calibration.accepted.connect(partial(true_size, screen))
        pop_up(calibration)


def _set_scale(exam: Exam, film: Film, px_per_mm: float) -> None:
    if exam.camera.px_per_mm is None:  # the middle of a fitted image is often air
        exam.camera.look_at(film, film.mask.center_px, px_per_mm)
    else:
        exam.camera.zoom(film, px_per_mm)
    exam.moved.emit()
