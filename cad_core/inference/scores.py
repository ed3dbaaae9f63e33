"""A model's calibrated opinion of every part of an image."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from cad_core.imaging.geometry import Box, Overlay
from cad_core.inference.manifest import Calibration, Kind, Look, ScoreClass

MAP_CELL_MM = 1.0
COARSE_SHARE = 1 / 3
_EPSILON = 1e-6


@dataclass(frozen=True, eq=False)
class ScoreMap(Overlay):
    kind: Kind
    lesion: np.ndarray
    """The chance of a lesion of this kind."""
    malignancy: np.ndarray
    """The chance that a lesion here is malignant, given that there is one."""
    extent_px: Box
    """The stored box that the maps cover. It may reach past the image's edges."""
    operating_point: float
    """The chance of a lesion from which a finding is shown."""

    @property
    def cancer(self) -> np.ndarray:
        return self.lesion * self.malignancy

    @property
    def _cover(self) -> tuple[np.ndarray, Box]:
        return self.lesion, self.extent_px

    def cells(self, box_px: Box) -> tuple[slice, slice]:
        """The rows and columns of the maps under a stored box."""
        x, y, width, height = self.from_stored(box_px)
        return Box(x, y, max(1, width), max(1, height)).slices

    def peak_in(self, box_px: Box) -> float:
        return float(self.lesion[self.cells(box_px)].max(initial=0))

    def malignancy_in(self, box_px: Box) -> float:
        """The malignancy map inside a box, weighted by the lesion map."""
        cells = self.cells(box_px)
        return float(self.cancer[cells].sum() / max(self.lesion[cells].sum(), 1e-12))


def score_maps(
    probabilities: np.ndarray,
    extent_px: Box,
    classes: tuple[ScoreClass, ...],
    look: Look,
    calibrations: Mapping[Kind, Calibration],
    coarse: tuple[np.ndarray, Box] | None = None,
) -> tuple[ScoreMap, ...]:
    """One map for each kind of lesion that the look is for, finer than the model's cells.

    A coarse look has a say in where lesions are, but not in their malignancy: it misses margins.
    """
    maps = []
    cell_mm = look.tiling.grid_px * look.tiling.mm_per_px
    fineness = int(np.clip(round(cell_mm / MAP_CELL_MM), 1, 8))
    for kind in look.kinds:
        calibration = calibrations.get(kind, Calibration())
        of_kind = [each.kind == kind for each in classes]
        lesion = probabilities[..., of_kind].sum(-1)
        malignant = probabilities[..., [each.kind == kind and each.malignant for each in classes]]
        share = (malignant.sum(-1) + _EPSILON / 2) / (lesion + _EPSILON)
        if coarse:
            second = regrid(coarse[0][..., of_kind].sum(-1), coarse[1], extent_px, lesion.shape)
            lesion += COARSE_SHARE * (second - lesion) * (lesion > 0)
        maps.append(
            ScoreMap(
                kind,
                platt(_finer(lesion, fineness), *calibration.lesion),
                platt(_finer(share, fineness), *calibration.malignancy),
                extent_px,
                calibration.operating_point,
            )
        )
    return tuple(maps)


def regrid(values: np.ndarray, extent_px: Box, onto_px: Box, shape: tuple[int, ...]) -> np.ndarray:
    """A map that covers `extent_px`, sampled on a grid of this shape over `onto_px`."""
    cell_px = np.divide(onto_px[2:], shape[::-1])
    step = np.divide(extent_px[2:], values.shape[1::-1]) / cell_px
    corner = np.subtract(extent_px[:2], onto_px[:2]) / cell_px
    placing = np.column_stack([np.diag(step), corner + step / 2 - 0.5])
    return cv2.warpAffine(values, placing, shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def logit(chance: np.ndarray) -> np.ndarray:
    chance = np.clip(chance, _EPSILON, 1 - _EPSILON)
    return np.log(chance / (1 - chance))


def platt(chance: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((slope * logit(chance) + intercept) / 2)


def _finer(cells: np.ndarray, fineness: int) -> np.ndarray:
    fine = cv2.resize(cells, None, fx=fineness, fy=fineness, interpolation=cv2.INTER_LINEAR)
    return cv2.GaussianBlur(fine, (0, 0), fineness / 2)
