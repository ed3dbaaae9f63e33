"""Lesion masks: told from crops by their pixels, and turned into boxes."""

import cv2
import numpy as np

from cad_core.imaging.geometry import Box

_SPECK_SHARE = 0.02


def is_mask(codes: np.ndarray) -> bool:
    """Two levels, but for a JPEG's ringing, of which the darker is zero."""
    sample = codes[:: 1 + len(codes) // 1000]
    peak = float(sample.max())
    between = np.count_nonzero((sample > 0.15 * peak) & (sample < 0.85 * peak))
    return bool(not sample.min() and between <= 0.1 * np.count_nonzero(sample >= 0.85 * peak))


def lesion_boxes(codes: np.ndarray) -> list[Box]:
    """A box for each separate area of a mask. Small whole numbers are taken as lesions' numbers."""
    peak = int(codes.max())
    marked = (codes > (peak // 2 if peak > 32 else 0)).view(np.uint8)
    lines = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = [Box(*cv2.boundingRect(line)) for line in lines]
    speck = min(25, _SPECK_SHARE * max((box.area for box in boxes), default=0))
    return [box for box in boxes if box.area > speck]
