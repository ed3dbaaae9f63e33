"""The study's findings, ranked and numbered alike in the list and on the images."""

from dataclasses import dataclass

from app.reading.exam import Exam
from app.reading.film import Film, Proposal
from cad_core.imaging.geometry import Box
from cad_core.imaging.hanging import Layout
from cad_core.inference.findings import Finding
from cad_core.inference.manifest import Kind
from cad_core.inference.opinions import is_disputed

WEAKEST_LISTED = 0.02
CLOSE_UP_MM = 70
_NARROWEST_PX = 350
"""In a narrower viewport a close-up is no closer, so four views give way to the pair."""
SYMBOLS: dict[Kind, str] = {"mass": "✱", "calcification": "▲"}
"""As on most CAD systems."""
DISPUTED = "≠"


@dataclass(frozen=True)
class Mark:
    number: int
    proposal: Proposal
    verdict: str
    is_selected: bool
    is_disputed: bool
    """The model beside this one sought the same here, and did not mark it."""

    @property
    def film(self) -> Film:
        return self.proposal.film

    @property
    def finding(self) -> Finding:
        return self.proposal.finding

    @property
    def name(self) -> str:
        """Unlike the reader's findings, which have numbers of their own."""
        return f"M{self.number}"


def marks(exam: Exam) -> list[Mark]:
    """Sweep by sweep, so that no mark changes its number when a slower model's arrive."""
    weak, sweeps, draft = exam.display.weak_findings, exam.models.sweeps, exam.draft
    found = [
        Proposal(film, sweep, finding)
        for film in exam.films.values()
        if exam.display.model
        for sweep, analysis in film.analyses_of(sweeps).items()
        for finding in analysis.findings
        if finding.shown or (weak and finding.score >= WEAKEST_LISTED)
    ]
    found.sort(key=lambda p: (sweeps.index(p.sweep), -p.finding.score, p.film.header.path))
    return [
        Mark(
            number,
            each,
            draft.verdict(each),
            draft.proposal == each,
            is_disputed(each.finding, each.film.analyses_of(sweeps).values()),
        )
        for number, each in enumerate(found, 1)
    ]


def jump_to(exam: Exam, film: Film, box_px: Box) -> None:
    """Brings a finding to the middle of its viewport, close enough to judge."""
    camera, layout, image = exam.camera, exam.arrangement.layout, film.header
    has_room = layout is Layout.FOUR and camera.viewport_px[0] >= _NARROWEST_PX
    if image.side and image.view in Layout.FOUR.views and not (has_room or layout is Layout.SINGLE):
        exam.arrange(lambda arrangement: arrangement.set_layout(Layout(image.view)))
    exam.choose(image)
    size_mm = max(box_px.width, box_px.height) * max(camera.pixel_mm(film))
    scale = min(camera.viewport_px) / max(CLOSE_UP_MM, 1.5 * size_mm)
    camera.look_at(film, box_px.center, max(scale, camera.fit))
    exam.moved.emit()
