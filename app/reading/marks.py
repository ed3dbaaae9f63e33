"""The study's findings, ranked and numbered alike in the list and on the images."""

from __future__ import annotations

from dataclasses import dataclass

from app.reading.exam import Exam
from app.reading.film import Film
from cad_core.imaging.geometry import Box
from cad_core.inference.findings import Finding

WEAKEST_LISTED = 0.02
CLOSE_UP_MM = 70


@dataclass(frozen=True)
class Mark:
    number: int
    film: Film
    finding: Finding
    verdict: str
    is_selected: bool

    @property
    def name(self) -> str:
        """Unlike the reader's findings, which have numbers of their own."""
        return f"M{self.number}"


def marks(exam: Exam) -> list[Mark]:
    weak = exam.display.weak_findings
    found = [
        (film, finding)
        for film in exam.films.values()
        if exam.display.model and film.analysis
        for finding in film.analysis.findings
        if finding.shown or (weak and finding.score >= WEAKEST_LISTED)
    ]
    found.sort(key=lambda pair: (-pair[1].score, pair[0].header.path))
    draft = exam.draft
    return [
        Mark(number, *pair, draft.verdict(*pair), draft.proposal == pair)
        for number, pair in enumerate(found, 1)
    ]


def jump_to(exam: Exam, film: Film, box_px: Box) -> None:
    """Brings a finding to the middle of its viewport, close enough to judge."""
    exam.choose(film.header)
    camera = exam.camera
    size_mm = max(box_px.width, box_px.height) * max(camera.pixel_mm(film))
    scale = min(camera.viewport_px) / max(CLOSE_UP_MM, 1.5 * size_mm)
    camera.look_at(film, box_px.center, max(scale, camera.fit))
    exam.moved.emit()
