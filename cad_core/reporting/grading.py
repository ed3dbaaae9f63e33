"""Grading a study in few keys: what usually follows from a choice is filled in with it."""

from collections.abc import Collection

from msgspec.structs import replace

from cad_core.imaging.header import Side
from cad_core.reporting import birads
from cad_core.reporting.report import Report

_SCREENING, _RECALL, _, _FOLLOW_UP, _BIOPSY, _EXCISION = birads.RECOMMENDATIONS
_MANAGEMENT = {"0": _RECALL, "1": _SCREENING, "2": _SCREENING, "3": _FOLLOW_UP, "6": _EXCISION}


def with_assessment(report: Report, side: Side, assessment: str) -> Report:
    """The recommendation follows the overall assessment until the reader writes another."""
    graded = report.with_breast(side, assessment=assessment)
    is_usual = report.recommendation.strip() in ("", _usual(report))
    return replace(graded, recommendation=_usual(graded)) if is_usual else graded


def with_composition(report: Report, side: Side, value: str, sides: Collection[Side]) -> Report:
    """The left breast's follows the right's until the reader gives it another."""
    left, right = (report.breast(each).composition for each in ("L", "R"))
    if side == "R" and "L" in sides and left in ("", right):
        report = report.with_breast("L", composition=value)
    return report.with_breast(side, composition=value)


def with_the_rest_negative(report: Report, sides: Collection[Side]) -> Report:
    """Each breast that has neither an assessment nor a finding."""
    for side in unremarkable(report, sides):
        report = with_assessment(report, side, "1")
    return report


def unremarkable(report: Report, sides: Collection[Side]) -> list[Side]:
    marked = {lesion.side for lesion in report.lesions}
    return [side for side in sides if side not in marked and not report.breast(side).assessment]


def _usual(report: Report) -> str:
    return _MANAGEMENT.get(report.overall, _BIOPSY) if report.overall else ""
