"""Which image goes where on the screen, and which way round."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.header import Header, Label, Side

_SEEN_FROM_ABOVE = ("CC", "XCC", "XCCL", "XCCM", "FB")
_HARMLESS = {Label.LOSSY, Label.IMPLANT, Label.IMPLANT_DISPLACED}
_OPPOSITE = str.maketrans("APLRHF", "PARLFH")


class Layout(Enum):
    FOUR = "CC MLO"
    CC = "CC"
    MLO = "MLO"
    SINGLE = ""

    @property
    def views(self) -> list[str]:
        return self.value.split()


class Technique(Enum):
    PLAIN, SYNTHETIC, STACK = range(3)

    @classmethod
    def of(cls, image: Header) -> Technique:
        if image.frames > 1:
            return cls.STACK
        return cls.SYNTHETIC if Label.SYNTHETIC in image.labels else cls.PLAIN


@dataclass(frozen=True)
class Place:
    """One viewport's place in a layout, with every image that belongs there, best first."""

    side: Side
    view: str
    images: tuple[Header, ...]


@dataclass(frozen=True)
class Hung:
    orientation: Orientation
    wall_on_right: bool
    depth_share: float
    """How much of the hung image's width, from the chest wall, holds breast."""


def places(images: Sequence[Header], layout: Layout) -> list[Place]:
    """Right breast on the left. A place is left empty rather than filled with another view."""
    return list(_places(tuple(images), layout))


@functools.lru_cache(16)
def _places(images: tuple[Header, ...], layout: Layout) -> list[Place]:
    """Remembered, since the window asks a hundred times for each study that it opens."""
    ranked = in_hanging_order(images)
    sides: tuple[Side, Side] = ("R", "L")
    return [
        Place(side, view, tuple(each for each in ranked if (each.side, each.view) == (side, view)))
        for view in layout.views
        for side in sides
    ]


def in_hanging_order(images: Sequence[Header]) -> list[Header]:
    """CC, MLO, then other views; within one, plain before special and the latest repeat first."""

    def rank(image: Header) -> tuple[object, ...]:
        view = {"CC": 0, "MLO": 1, None: 3}.get(image.view, 2)
        return (
            (view, image.view or "", image.side != "R", image.side is None),
            (Label.FOR_PROCESSING in image.labels, image.frames > 1),
            (len(image.labels - _HARMLESS), len(image.labels)),
        )

    return sorted(sorted(images, key=lambda image: image.acquired, reverse=True), key=rank)


def counterpart(image: Header, others: Sequence[Header]) -> Header | None:
    """The image of another study with the same side and view, and the most alike in kind."""
    same = [
        each
        for each in in_hanging_order(others)
        if image.side and image.view and (each.side, each.view) == (image.side, image.view)
    ]
    return min(same, key=lambda each: len(each.labels ^ image.labels), default=None)


def hang(header: Header, grey: np.ndarray, breast: np.ndarray) -> Hung:
    """From Patient Orientation or, failing that, from a small picture and its breast mask."""
    directions = header.patient_orientation
    if directions and sum(axis[0] in "AP" for axis in directions) == 1:
        transpose = directions[1][0] in "AP"
        across, down = directions[::-1] if transpose else directions
        stored_right, flip_y = across[0] == "P", _upside_down(header, down)
    else:
        transpose, stored_right = _chest_wall(breast)
        turned = Orientation(transpose, stored_right)
        flip_y = header.view == "MLO" and _axilla_is_down(turned.apply(grey), turned.apply(breast))
    wall_on_right = header.side == "R" if header.side else stored_right
    filled = np.flatnonzero(Orientation(transpose, stored_right).apply(breast).any(0))
    depth_share = (filled[-1] + 1) / breast.shape[not transpose] if filled.size else 1
    orientation = Orientation(transpose, stored_right != wall_on_right, flip_y)
    return Hung(orientation, wall_on_right, float(depth_share))


def _upside_down(header: Header, down: str) -> bool:
    """Feet point down the screen; seen from above, the middle of the body does."""
    medial = (header.side or "").translate(_OPPOSITE)
    for wanted in (medial, "F") if header.view in _SEEN_FROM_ABOVE else ("F", medial):
        if wanted and (wanted in down or wanted.translate(_OPPOSITE) in down):
            return wanted not in down
    return False


def _chest_wall(breast: np.ndarray) -> tuple[bool, bool]:
    """Whether the chest wall runs along the rows, and whether it is at the far end."""
    inside = breast[Box(*cv2.boundingRect(breast.astype(np.uint8))).slices]
    if not inside.size:
        return False, False
    depth = max(1, min(inside.shape) // 8)
    left, right, top, bottom = (
        float(part.sum())
        for part in (inside[:, :depth], inside[:, -depth:], inside[:depth], inside[-depth:])
    )
    # Pictures are seldom on their side, so that reading has to win clearly.
    lean = abs(top - bottom) - 1.2 * abs(left - right)
    if lean > inside.size / 400 and max(top, bottom) > max(left, right):
        return True, bottom > top
    return False, right > left


def _axilla_is_down(grey: np.ndarray, breast: np.ndarray) -> bool:
    """With the chest wall on the left: the pectoral muscle fills a corner, the fold does not."""
    x, _, width, _ = cv2.boundingRect(breast.astype(np.uint8))
    wall = (grey * breast)[:, x : x + max(1, width // 4)].astype(float)
    end = max(1, len(wall) // 5)
    return bool(wall[-end:].sum() > 2.5 * wall[:end].sum() + 1)
