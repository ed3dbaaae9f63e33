"""Making findings: drawing, accepting, rejecting, adjusting and linking marks."""

import uuid
from collections.abc import Iterable

from msgspec.structs import replace

from app.reading.display import Tool
from app.reading.exam import Exam
from app.reading.film import Film, Proposal
from app.reading.marks import Mark as ModelMark
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.reporting.position import bearing
from cad_core.reporting.report import Lesion, Mark, Report


def select_at(
    exam: Exam, film: Film, point_px: tuple[float, float], marks: Iterable[ModelMark]
) -> None:
    """Of the models' marks under the point, the smallest: calcifications may lie in a mass."""
    own = [
        each.id for _, each, mark in exam.draft.marks_on(film) if mark.box_px.contains(*point_px)
    ]
    proposed = [m.proposal for m in marks if not m.verdict and m.finding.box_px.contains(*point_px)]
    proposed.sort(key=lambda each: each.finding.box_px.area)
    exam.draft.select(own[0] if own else None, proposed[0] if proposed and not own else None)


def selected_box(exam: Exam, film: Film) -> Box | None:
    draft = exam.draft
    if draft.report.signature:
        return None
    if draft.proposal and draft.proposal.film is film:
        return draft.proposal.finding.box_px
    return next((m.box_px for _, each, m in draft.marks_on(film) if each == draft.selected), None)


def draw(exam: Exam, film: Film, box_px: Box) -> None:
    exam.show(tool=Tool.PAN)
    _add(exam, film, box_px, None)


def accept(exam: Exam) -> None:
    if proposal := exam.draft.proposal:
        _add(exam, proposal.film, proposal.finding.box_px, proposal)


def adjust(exam: Exam, film: Film, box_px: Box) -> None:
    """Adjusting one of the model's marks accepts it."""
    if exam.draft.proposal:
        _add(exam, film, box_px, exam.draft.proposal)
    elif lesion := exam.draft.selected:
        new = _mark(film, box_px, None)
        exam.draft.describe(
            marks=tuple(
                replace(new, model=m.model, proposed_px=m.proposed_px)
                if m.digest == new.digest
                else m
                for m in lesion.marks
            )
        )


def reject(exam: Exam) -> None:
    """Rejects the model's selected mark, or deletes the selected finding."""
    draft = exam.draft
    if lesion := draft.selected:
        draft.edit(lambda report: report.without(lesion))
    elif (proposal := draft.proposal) and not draft.verdict(proposal):
        mark = _mark(proposal.film, proposal.finding.box_px, proposal)
        draft.edit(lambda report: replace(report, rejected=(*report.rejected, mark)))
    draft.select()


def link(exam: Exam, other: Lesion | None) -> None:
    """The earlier of the two keeps its number."""
    if other and (lesion := exam.draft.selected):
        first, second = sorted((lesion, other), key=exam.draft.report.lesions.index)
        if exam.draft.edit(lambda report: report.linked(first, second)):
            exam.draft.select(first.id)


def unlink(exam: Exam) -> None:
    """The description stays with the first mark."""
    if lesion := exam.draft.selected:
        rest = [Lesion(uuid.uuid4().hex, lesion.side, (m,), lesion.kind) for m in lesion.marks[1:]]

        def change(report: Report) -> Report:
            report = report.with_lesion(lesion.id, marks=lesion.marks[:1])
            return replace(report, lesions=(*report.lesions, *rest))

        exam.draft.edit(change)


def _add(exam: Exam, film: Film, box_px: Box, proposal: Proposal | None) -> None:
    side, draft = film.header.side, exam.draft
    if film.header not in exam.mammograms:
        exam.failed.emit(
            MammoscopeError("Findings are marked on this study's mammograms, not the prior.")
        )
    elif side is None:
        exam.failed.emit(MammoscopeError("Right-click the image and set its side and view first."))
    else:
        mark = _mark(film, box_px, proposal)
        kind = proposal.finding.kind if proposal else "mass"
        lesion = Lesion(uuid.uuid4().hex, side, (mark,), kind)

        def change(report: Report) -> Report:
            rejected = tuple(
                m for m in report.rejected if not m.is_of(mark.digest, mark.model, mark.proposed_px)
            )
            return replace(report, lesions=(*report.lesions, lesion), rejected=rejected)

        if draft.edit(change):
            draft.select(lesion.id)


def _mark(film: Film, box_px: Box, proposal: Proposal | None) -> Mark:
    header, spacing = film.header, film.mammogram.spacing
    return Mark(
        header.id,
        film.mammogram.digest,
        header.view or "",
        film.mammogram.frame,
        box_px,
        max(box_px.height * spacing.mm[0], box_px.width * spacing.mm[1]) if spacing else None,
        bearing(header, film.hung, film.mask, box_px),
        proposal.sweep.pack.title if proposal else "",
        proposal.finding.box_px if proposal else None,
    )
