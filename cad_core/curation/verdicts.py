"""A reader's verdicts on patches. A patch is an image's digest and a box in its stored pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from cad_core.curation.log import DecisionLog
from cad_core.imaging.geometry import Box

READING, RULING = "patch", "adjudication"
"""The log's topics for a reader's own verdict, and for the one that settles a disagreement."""


class Reason(StrEnum):
    """Why a patch should stay out of training. The names are what is stored."""

    UNSTATED = "No reason given"
    BLUR = "Poor resolution or blur"
    EMPTY = "Too little tissue"
    OBJECT = "Foreign object"
    EDGE = "Label or film edge"
    SATURATED = "Saturated"
    OTHER = "Other"


@dataclass(frozen=True)
class Verdict:
    """With no reason, the patch is kept."""

    reason: Reason | None = None
    note: str = ""

    def __str__(self) -> str:
        if not self.reason:
            return "Kept"
        return f"Excluded: {self.reason.lower()}" + (f" ({self.note})" if self.note else "")


KEPT = Verdict()


def to_value(verdict: Verdict | None) -> dict[str, str] | None:
    """As the log holds it. None takes a verdict back."""
    if verdict is None:
        return None
    if not verdict.reason:
        return {"verdict": "kept"}
    note = {"note": verdict.note} if verdict.note else {}
    return {"verdict": "excluded", "reason": verdict.reason.name.lower(), **note}


def from_value(value: dict[str, Any] | None) -> Verdict | None:
    if value is None:
        return None
    if value["verdict"] == "kept":
        return KEPT
    return Verdict(Reason[value["reason"].upper()], str(value.get("note", "")))


def to_subject(box_px: Iterable[float]) -> str:
    return ",".join(str(round(number)) for number in box_px)


def from_subject(subject: str) -> Box:
    return Box(*map(int, subject.split(",")))


def flag(log: DecisionLog, image: str, box_px: Box, reason: Reason | None) -> None:
    """Flags a patch as bad or, with no reason, takes the flag back."""
    value = to_value(Verdict(reason) if reason else None)
    log.record_all(log.curator, READING, [(image, to_subject(box_px), value)])


def flags(log: DecisionLog, image: str) -> dict[Box, Reason]:
    return {
        from_subject(subject): verdict.reason
        for subject, value in log.latest(image, READING, log.curator).items()
        if (verdict := from_value(value)) and verdict.reason
    }
