"""What stands in the way of signing a report, and what the signer is warned of."""

from collections.abc import Collection, Sequence

from cad_core.imaging.header import Header
from cad_core.reporting.report import SIDES, Report

_POSITION = ("clock position", "depth", "distance from the nipple")


def gaps(report: Report, images: Sequence[Header]) -> list[str]:
    """A report with any of these cannot be signed."""
    sides = {image.side for image in images} | {lesion.side for lesion in report.lesions}
    found = [
        f"The {name.lower()} breast has no assessment."
        for side, name in SIDES.items()
        if side in sides and not report.breast(side).assessment
    ]
    if not found and not report.overall:
        found.append("There is no assessment.")
    if not report.recommendation.strip():
        found.append("There is no recommendation.")
    return found


def study_warnings(images: Sequence[Header], viewed: Collection[str], partial: bool) -> list[str]:
    """What limits the reading. These stay in the signed report."""
    found = ["The study is partial: its transfer did not finish."] * partial
    if unviewed := [
        h.title + " (part of the stack)" * (h.frames > 1) for h in images if h.id not in viewed
    ]:
        found.append(f"Not viewed: {', '.join(unviewed)}.")
    present = {image.title for image in images}
    standard = (side + view for view in ("CC", "MLO") for side in SIDES)
    if missing := [title for title in standard if title not in present]:
        found.append(f"Not in the study: {', '.join(missing)}.")
    return found


def report_warnings(report: Report) -> list[str]:
    found = []
    for number, lesion in enumerate(report.lesions, 1):
        if report.breast(lesion.side).assessment == "1":
            found.append(f"Finding {number} is in a breast assessed as negative.")
        parts = zip(_POSITION, lesion.stated, lesion.estimated, strict=True)
        if missing := [name for name, own, guess in parts if not (own or guess)]:
            found.append(f"Finding {number} has no {' or '.join(missing)}.")
    return found + [
        f"The {SIDES[side].lower()} breast has no composition."
        for side, breast in report.breasts.items()
        if breast.assessment and not breast.composition
    ]
