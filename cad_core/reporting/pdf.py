"""Results as a PDF, with a key image for every mark."""

import io
from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import Image, Paragraph, SimpleDocTemplate, Spacer, Table

from cad_core import INTENDED_USE
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.hanging import hang
from cad_core.imaging.mammogram import Mammogram, load
from cad_core.imaging.resample import shrink_to
from cad_core.patches.mask import find_breast
from cad_core.reporting import lettering
from cad_core.reporting.results import SOFTWARE, Region, Results

_TEXT = ParagraphStyle("text", fontName=lettering.FONT, fontSize=9.5, leading=13.5)
_QUIET = ParagraphStyle("quiet", _TEXT, textColor="#55606b")
_SMALL = ParagraphStyle("small", _QUIET, fontSize=7.5, leading=10)
_TITLE = ParagraphStyle("title", _TEXT, fontSize=17, leading=22, spaceAfter=4 * mm)
_MARGIN, _HEADINGS, _KEY_WIDTH = 18 * mm, 34 * mm, 80 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12  # the frame pads itself
_TOP = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
_KEY_PX = 640
_MARK_BGR = (60, 215, 255)


def write_pdf(results: Results) -> bytes:
    patient = results.patient
    born = f"born {patient.birth_date}" if patient.birth_date else ""
    who = " · ".join(filter(None, (patient.name, patient.id, patient.issuer, born)))
    date = next((str(each.study_date) for each in results.images if each.study_date), "No date")
    views = ", ".join(dict.fromkeys(image.title for image in results.images))
    sections = [("Patient", who), ("Study", f"{date}; {views}"), *results.sections]
    if not lettering.can_show("".join(text for _, text in sections)):
        sections.append(("Lettering", lettering.CAVEAT))
    rows = [[_paragraph(heading, _QUIET), _paragraph(text)] for heading, text in sections]
    rule = ("LINEBELOW", (0, 1), (-1, 1), 0.4, "#99a2ab")
    story = [
        _paragraph(results.title, _TITLE),
        Table(rows, [_HEADINGS, _WIDTH - _HEADINGS], style=[*_TOP, rule], splitInRow=True),
        Spacer(0, 5 * mm),
    ]
    if keys := _key_images(results):
        pairs = [[*keys[index : index + 2], ""][:2] for index in range(0, len(keys), 2)]
        story.append(Table(pairs, [_WIDTH / 2] * 2, style=_TOP))

    def footer(canvas: Any, document: Any) -> None:
        lines = f"{results.title} · {who[:100]} · page {document.page}\n{SOFTWARE}. {INTENDED_USE}"
        text = _paragraph(lines, _SMALL)
        text.wrap(_WIDTH, _MARGIN)
        text.drawOn(canvas, _MARGIN + 6, 7 * mm)

    file = io.BytesIO()
    margins = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    document = SimpleDocTemplate(
        file, pagesize=A4, title=results.title, author="", creator=SOFTWARE, **margins
    )
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return file.getvalue()


def _paragraph(text: str, style: ParagraphStyle = _TEXT) -> Paragraph:
    return Paragraph(lettering.markup(text), style)


def _key_images(results: Results) -> list[list[Any]]:
    """Each frame is decoded and hung once, however many marks it has."""
    on_frame, cells = defaultdict(list), dict[int, list[Any]]()
    for place, region in enumerate(results.regions):
        on_frame[region.image, region.frame].append((place, region))
    for (image, frame), own in on_frame.items():
        mammogram = load(image, frame)
        mask = find_breast(mammogram.grey)
        turn = hang(image, mask.grey, mask.region).orientation
        cells |= {place: _cell(each, _key_image(each, mammogram, turn)) for place, each in own}
    return [cells[place] for place in sorted(cells)]


def _cell(region: Region, picture: np.ndarray) -> list[Any]:
    jpeg = io.BytesIO(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 92))[1].data)
    frame = f", frame {region.frame + 1}" if region.image.frames > 1 else ""
    width = min(_KEY_WIDTH, 50 * mm * picture.shape[1] / picture.shape[0])
    return [
        Image(jpeg, width, width * picture.shape[0] / picture.shape[1], hAlign="LEFT"),
        _paragraph(f"{region.number}. {region.image.title}{frame}: {region.origin}", _SMALL),
    ]


def _key_image(region: Region, mammogram: Mammogram, turn: Orientation) -> np.ndarray:
    """The whole view as it hangs, beside a close-up of the mark."""
    if isinstance(region.source, tuple) and region.source[1].digest != mammogram.digest:
        raise MammoscopeError(
            f"The image of finding {region.number} has changed since it was read."
        )
    grey = turn.apply(mammogram.grey)
    box = region.box_px.transformed(turn.matrix(*mammogram.grey.shape))
    side = min(*grey.shape, max(2 * box.width, 2 * box.height, max(grey.shape) / 8))
    x, y = np.clip(np.subtract(box.center, side / 2), 0, np.subtract(grey.shape[::-1], side))
    panels = []
    for part in (Box.of(grey), Box(x, y, side, side)):
        zoom = _KEY_PX / part.height
        small = shrink_to(np.ascontiguousarray(grey[part.slices]), 2 * _KEY_PX)
        size = max(1, round(part.width * zoom)), _KEY_PX
        panel = cv2.cvtColor(
            cv2.resize(small, size, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2BGR
        )
        outline = np.subtract(box.corners, part[:2]) * zoom
        cv2.polylines(panel, [outline.round().astype(np.int32)], True, _MARK_BGR, 2)
        panels.append(panel)
    return np.hstack([panels[0], np.full((_KEY_PX, 8, 3), 255, np.uint8), panels[1]])
