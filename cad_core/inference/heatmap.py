"""Score maps in colour. A colour always means one score; where colour starts is each kind's own."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.inference.scores import ScoreMap, platt, regrid

DEFAULT_OPACITY = 0.55
DEFAULT_SHIFT = -0.5
"""From the operating point to where colour starts, in log odds: a near miss is coloured too."""
_FADE = 0.1
_FINER = 3


class Heat(StrEnum):
    LESION = "Lesion"
    MALIGNANCY = "Malignancy"
    DISAGREEMENT = "Disagreement"


_RAMPS = {
    Heat.LESION: cv2.COLORMAP_VIRIDIS,
    Heat.MALIGNANCY: cv2.COLORMAP_INFERNO,
    Heat.DISAGREEMENT: cv2.COLORMAP_SPRING,
}


def colour_start(operating_point: float, shift: float) -> float:
    return float(platt(np.array(operating_point), 1, shift))


def palette(heat: Heat, start: float, opacity: float) -> np.ndarray:
    """RGBA for 256 scores from 0 to 1. All ramps rise in lightness and suit colour-blind eyes."""
    levels = np.linspace(80, 245, 256).astype(np.uint8)
    colours = cv2.applyColorMap(levels[None], _RAMPS[heat])[0, :, ::-1]
    alpha = _alpha(_lead(np.linspace(0, 1, 256), start)) * opacity
    return np.column_stack([colours, alpha * 255]).astype(np.uint8)


def coloured(values: np.ndarray, colours: np.ndarray) -> np.ndarray:
    levels = cv2.convertScaleAbs(values, alpha=255)
    return cv2.LUT(cv2.merge([levels] * 4), colours[None])


def heat_picture(maps: Sequence[ScoreMap], heat: Heat, shift: float = DEFAULT_SHIFT) -> np.ndarray:
    """RGBA over the first map's extent. Where several kinds are coloured, the highest shows."""
    values, leads = map(np.stack, zip(*_layers(maps, heat, shift), strict=True))
    lead = leads.max(0)
    value = np.where(leads >= np.minimum(lead, 0), values, 0).max(0)
    value, lead = (cv2.resize(each, None, fx=_FINER, fy=_FINER) for each in (value, lead))
    picture = coloured(value, palette(heat, 0, 1))
    picture[..., 3] = _alpha(lead) * 255
    return picture


def over_picture(grey: np.ndarray, maps: Sequence[ScoreMap]) -> np.ndarray:
    """The lesion heatmap in RGB on the stored image."""
    picture, heat = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), heat_picture(maps, Heat.LESION)
    x, y, width, height = (each / _FINER for each in cv2.boundingRect(heat[..., 3]))
    warm_px = Box(*map(round, maps[0].to_stored(Box(x - 1, y - 1, width + 2, height + 2))))
    warm_px = warm_px.overlap(Box.of(grey))
    if width and warm_px.area:
        under = picture[warm_px.slices]
        rgba = regrid(heat, maps[0].extent_px, warm_px, under.shape[:2])
        alpha = rgba[..., 3] * np.float32(DEFAULT_OPACITY / 255)
        under[:] = cv2.blendLinear(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), under, alpha, 1 - alpha)
    return picture


def _layers(
    maps: Sequence[ScoreMap], heat: Heat, shift: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Scores to colour and their leads, on the first map's grid. Malignancy covers the lesions."""

    def placed(values: np.ndarray, scores: ScoreMap) -> np.ndarray:
        return regrid(values, scores.extent_px, maps[0].extent_px, maps[0].lesion.shape)

    if heat is Heat.DISAGREEMENT:
        for kind in {each.kind for each in maps}:
            own = [each for each in maps if each.kind == kind]
            gap = np.ptp([placed(each.lesion, each) for each in own], axis=0)
            yield gap, _lead(gap, colour_start(min(each.operating_point for each in own), shift))
        return
    for each in maps:
        lesion = placed(each.lesion, each)
        values = lesion if heat is Heat.LESION else placed(each.cancer, each)
        yield values, _lead(lesion, colour_start(each.operating_point, shift))


def _lead(scores: np.ndarray, start: float) -> np.ndarray:
    """How far scores are past the start of colour, as a share of the way from there to 1."""
    return (scores - start) / (1 - start)


def _alpha(lead: np.ndarray) -> np.ndarray:
    return np.sqrt(np.clip(lead / _FADE, 0, 1))
