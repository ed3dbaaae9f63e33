"""What a reader has put right about an image: its mask threshold, its side and its view."""

import json
from collections.abc import Collection
from dataclasses import replace

from cad_core.curation.log import DecisionLog
from cad_core.imaging.header import Header, Side

_TOPIC = "correction"


def set_threshold(log: DecisionLog, image: str, threshold: int | None) -> None:
    """None goes back to the automatic threshold."""
    log.record(image, _TOPIC, "threshold", threshold)


def chosen_threshold(log: DecisionLog, image: str) -> int | None:
    return log.latest(image, _TOPIC).get("threshold")


def set_view(log: DecisionLog, image: str, choice: tuple[Side, str] | None) -> None:
    """None goes back to what the file says."""
    log.record(image, _TOPIC, "view", choice)


def corrected_header(log: DecisionLog, image: str, header: Header) -> Header:
    choice = log.latest(image, _TOPIC).get("view")
    return replace(header, side=choice[0], view=choice[1]) if choice else header


def chosen_thresholds(log: DecisionLog, images: Collection[str]) -> dict[str, int | None]:
    """`chosen_threshold` for many images at once."""
    return {
        each.image: json.loads(each.value)
        for each in log.history(images, _TOPIC)
        if each.subject == "threshold" and each.reader == log.reader
    }
