"""The words on a viewport: corner text, the model's outcome, and a tile's statistics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from app import theme
from app.reading.arrangement import Slot
from app.reading.exam import Exam
from app.reading.film import Film
from cad_core.imaging.geometry import Box
from cad_core.imaging.names import CBIS_ISSUER
from cad_core.inference.preprocess import ASSUMED

MARGIN_PX = 8


class Line(NamedTuple):
    text: str
    colour: str = theme.QUIET
    large: bool = False


def identity_lines(exam: Exam, slot: Slot, film: Film) -> list[Line]:
    """What an image is stays on screen when the corner text is hidden; whose it is does not."""
    header, patient = film.header, film.header.patient
    known = header.side and header.view
    lines = [Line(header.title, theme.TEXT if known else theme.CAUTION, large=True)]
    is_named = not exam.preferences.now.teaching
    if slot.is_prior or (exam.study and exam.study.is_prior):
        lines.append(Line("PRIOR", theme.CAUTION, large=True))
    if slot.is_prior and exam.study and exam.study.date and header.study_date:
        months = round((exam.study.date - header.study_date).days / 30.44)
        lines.append(Line(f"{months} month{'s' * (months != 1)} earlier", theme.CAUTION))
    if exam.is_partial and not slot.is_prior:
        lines.append(Line("Partial study", theme.FAULT))
    lines += [Line(label, theme.CAUTION) for label in sorted(header.labels)]
    if header.frames > 1:
        lines.append(Line(f"Frame {film.mammogram.frame + 1} of {header.frames}", theme.TEXT))
    if exam.study and any(late.id == header.id for late in exam.draft.came_late(exam.study)):
        lines.append(Line("Arrived after signing: needs an addendum", theme.CAUTION))
    if slot.alternatives:
        lines.append(Line(f"{slot.alternatives} more of this view", theme.CAUTION))
    if header != film.mammogram.header:
        lines.append(Line("View set by reader"))
    if not known:
        lines.append(Line("Right-click to set it"))
    if exam.display.corner_text and is_named:
        born = f"Born {patient.birth_date}" if patient.birth_date else ""
        date = f"Study {header.study_date}" if header.study_date else ""
        source = CBIS_ISSUER if patient.issuer == CBIS_ISSUER else ""
        lines += [Line(text) for text in (patient.name, source, patient.id, born, date) if text]
    return lines


def technical_lines(exam: Exam, film: Film, zoom: float) -> list[Line]:
    display, header, lines = exam.display, film.header, []
    if film.mask.problem and (display.grid or display.mask.value):
        lines.append(Line(f"Mask failed: {film.mask.problem}", theme.FAULT))
    if display.model and exam.is_current(film):
        if display.report and exam.model.runner:  # in the place of the panel that names it
            lines.append(Line(f"Model {exam.model.runner.pack.title}"))
        lines.append(model_outcome(exam, film))
    if display.local_contrast:
        lines.append(Line("Local contrast enhanced", theme.CAUTION))
    if not display.corner_text:
        return lines
    if display.technique:
        lines += [Line(text) for text in header.technique or ("No technique stated",)]
    if spacing := film.mammogram.spacing:
        sizes = " x ".join(dict.fromkeys(f"{mm:.3g}" for mm in spacing.mm))
        lines.append(Line(f"{sizes} mm, {spacing.source}"))
    else:
        assumed = display.model and film.analysis and film.analysis.spacing.source == ASSUMED
        lines.append(Line("Scale assumed for the model" if assumed else "No scale stated"))
    windowing = display.windowing
    window = windowing.window(film)
    name = f"C {window.center:.0f} W {window.width:.0f}" if windowing.is_dragged else window.name
    return [*lines, Line(f"{name}{', inverted' if windowing.invert else ''} · {zoom:.0%}")]


def model_outcome(exam: Exam, film: Film) -> Line:
    """No findings, not scored, not run and failed each have their own words and colour."""
    if analysis := film.analysis:
        return Line(analysis.summary, theme.CAUTION if analysis.out_of_scope else theme.TEXT)
    if film.analysis_error:
        return Line(f"Model failed: {film.analysis_error}", theme.FAULT)
    if film in exam.analysing:
        return Line("Analysing…", theme.ACCENT)
    return Line("Model not run", theme.CAUTION)


def tile_lines(exam: Exam, film: Film, box_px: Box) -> list[Line]:
    tiles = film.tiles.get(exam.display.grid_px, [])
    lines = []
    if reason := film.flags.get(box_px):
        lines.append(Line(f"Flagged: {reason.lower()}", theme.FAULT))
    if tile := next((tile for tile in tiles if tile.box_px == box_px), None):
        lines += [
            Line(f"Rejected: {tile.rejection}" if tile.rejection else "Kept", theme.TEXT),
            Line(f"Tissue {tile.tissue_share:.0%}"),
            Line(f"Mean {tile.mean:.0f}, SD {tile.spread:.1f}"),
            Line(f"Range {tile.darkest} to {tile.brightest}"),
        ]
    if not (film.analysis and film.analysis.maps):
        return [*lines, model_outcome(exam, film)]
    for scores in film.analysis.maps:
        cells = scores.cells(box_px)
        lesion, cancer = (each[cells].max(initial=0) for each in (scores.lesion, scores.cancer))
        lines.append(
            Line(f"{scores.kind.title()} {lesion:.2f}, malignancy {cancer:.2f}", theme.TEXT)
        )
    return lines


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
        painter.fillRect(QRect(x - 3, y - 1, width + 6, height + 2), QColor(0, 0, 0, 170))
    for line, font, size in zip(lines, fonts, sizes, strict=True):
        painter.setFont(font)
        place = QRect(x + right * (width - size.width() - 1), y, size.width() + 1, size.height())
        painter.fillRect(place.adjusted(-2, 0, 2, 0), QColor(0, 0, 0, 170))
        painter.setPen(QColor(line.colour))
        painter.drawText(place, flags, line.text)
        y += size.height()
    painter.setFont(plain)
