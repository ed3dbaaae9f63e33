"""Score maps in colour."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.inference.opinions import disagreement
from cad_core.inference.scores import ScoreMap, regrid

DEFAULT_OPACITY = 0.55
DEFAULT_THRESHOLD = 0.08
_FADE = 0.1


class Heat(StrEnum):
    LESION = "Lesion"
    MALIGNANCY = "Malignancy"
    DISAGREEMENT = "Disagreement"


_RAMPS = {
    Heat.LESION: cv2.COLORMAP_VIRIDIS,
    Heat.MALIGNANCY: cv2.COLORMAP_INFERNO,
    Heat.DISAGREEMENT: cv2.COLORMAP_SPRING,
}


def heat_values(maps: Sequence[ScoreMap], heat: Heat) -> np.ndarray:
    """The strongest of all kinds, on the grid of the first."""
    if heat is Heat.DISAGREEMENT:
        return disagreement(maps)
    first, *others = (each.lesion if heat is Heat.LESION else each.cancer for each in maps)
    for each, values in zip(maps[1:], others, strict=True):
        first = np.maximum(first, regrid(values, each.extent_px, maps[0].extent_px, first.shape))
    return first


def palette(heat: Heat, threshold: float, opacity: float) -> np.ndarray:
    """RGBA for 256 scores from 0 to 1. All ramps rise in lightness and suit colour-blind eyes."""
    levels = np.linspace(80, 245, 256).astype(np.uint8)
    colours = cv2.applyColorMap(levels[None], _RAMPS[heat])[0, :, ::-1]
    alpha = np.clip((np.linspace(0, 1, 256) - threshold) / _FADE, 0, 1) ** 0.5 * opacity
    return np.column_stack([colours, alpha * 255]).astype(np.uint8)


def coloured(values: np.ndarray, colours: np.ndarray) -> np.ndarray:
    levels = cv2.convertScaleAbs(values, alpha=255)
    return cv2.LUT(cv2.merge([levels] * 4), colours[None])


def over_picture(grey: np.ndarray, maps: Sequence[ScoreMap]) -> np.ndarray:
    """The lesion heatmap in RGB on the stored image."""
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    values = heat_values(maps, Heat.LESION)
    x, y, width, height = cv2.boundingRect((values > DEFAULT_THRESHOLD).view(np.uint8))
    warm_px = Box(*map(round, maps[0].to_stored(Box(x - 1, y - 1, width + 2, height + 2))))
    warm_px = warm_px.overlap(Box(0, 0, *grey.shape[::-1]))
    if width and warm_px.area:
        under = picture[warm_px.slices]
        values = regrid(values, maps[0].extent_px, warm_px, under.shape[:2])
        rgba = coloured(values, palette(Heat.LESION, DEFAULT_THRESHOLD, DEFAULT_OPACITY))
        alpha = rgba[..., 3] / np.float32(255)
        under[:] = cv2.blendLinear(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), under, alpha, 1 - alpha)
    return picture
