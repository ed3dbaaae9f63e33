"""A reader's verdicts on patches. A patch is an image's digest and a box in its stored pixels."""

from __future__ import annotations

from enum import StrEnum

from cad_core.curation.log import DecisionLog
from cad_core.imaging.geometry import Box

_TOPIC = "patch"


class Reason(StrEnum):
    """Why a patch should stay out of training. The names are what is stored."""

    UNSTATED = "No reason given"
    BLUR = "Poor resolution or blur"
    EMPTY = "Too little tissue"
    OBJECT = "Foreign object"
    EDGE = "Label or film edge"
    OTHER = "Other"


def flag(log: DecisionLog, image: str, box_px: Box, reason: Reason | None) -> None:
    """Flags a patch as bad or, with no reason, takes the flag back."""
    value = {"verdict": "excluded", "reason": reason.name.lower()} if reason else None
    log.record(image, _TOPIC, ",".join(str(round(number)) for number in box_px), value)


def flags(log: DecisionLog, image: str) -> dict[Box, Reason]:
    return {
        Box(*map(int, subject.split(","))): Reason[value["reason"].upper()]
        for subject, value in log.latest(image, _TOPIC).items()
        if value and value["verdict"] == "excluded"
    }
