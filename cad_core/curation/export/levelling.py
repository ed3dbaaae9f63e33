"""The first paper's balancing: flipped and rotated copies of the smaller classes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

ANGLES = (5, 10, 15, 20)


class Item(NamedTuple):
    row: int
    degrees: int = 0
    """Above zero in a copy made for balance."""
    flip_x: bool = False
    flip_y: bool = False


def levelling_copies(rows: Iterable[int], class_of: np.ndarray, seed: int = 0) -> list[Item]:
    """Random flips, and one more angle with each pass over a smaller class."""
    by_class = defaultdict(list)
    for row in rows:
        by_class[class_of[row]].append(row)
    largest, random = max(map(len, by_class.values()), default=0), np.random.default_rng(seed)
    return [
        Item(
            own[number % len(own)],
            ANGLES[number // len(own) % len(ANGLES)],
            *(random.random(2) < 0.5).tolist(),
        )
        for own in by_class.values()
        for number in range(largest - len(own))
    ]


def turned(codes: np.ndarray, item: Item) -> np.ndarray:
    """Corners are filled by reflection: black ones would mark the smaller classes."""
    if not item.degrees:
        return codes
    flipped = np.ascontiguousarray(codes[:: -1 if item.flip_y else 1, :: -1 if item.flip_x else 1])
    turn = cv2.getRotationMatrix2D(((len(codes) - 1) / 2,) * 2, item.degrees, 1)
    return cv2.warpAffine(flipped, turn, codes.shape, borderMode=cv2.BORDER_REFLECT)
