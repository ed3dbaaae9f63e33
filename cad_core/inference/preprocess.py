"""From a picture to what a model sees. Training and inference both come through here."""

from dataclasses import dataclass

import cv2
import numpy as np

from cad_core.imaging.geometry import Box, Overlay
from cad_core.imaging.header import Header, Spacing
from cad_core.imaging.resample import resize
from cad_core.inference.detail import fine_detail
from cad_core.inference.manifest import Normalisation
from cad_core.patches.mask import BreastMask

ASSUMED_LONG_SIDE_MM = 240.0
ASSUMED_SPOT_MM = 60.0
ASSUMED = "assumed"
GREY_LEVELS: tuple[Normalisation, ...] = ("grey", "clahe")
"""The normalisations that need no more of the breast than a stored patch shows."""
CLAHE_TILE_PX, CLAHE_CLIP = 32, 2.0


@dataclass(frozen=True, eq=False)
class Standardised(Overlay):
    """The breast's bounding box at a model's scale, and in its units of brightness."""

    pixels: np.ndarray
    breast: np.ndarray
    background: float
    """The value of everything outside the breast."""
    box_px: Box
    """The part of the stored image that `pixels` covers."""

    @property
    def _cover(self) -> tuple[np.ndarray, Box]:
        return self.pixels, self.box_px


def model_spacing(header: Header, mask: BreastMask, given_mm: float | None = None) -> Spacing:
    """The file's own scale, else the user's, else that of a usual cassette or spot view."""
    if header.spacing:
        return header.spacing
    if given_mm:
        return Spacing(given_mm, given_mm, "given")
    long_side_mm = ASSUMED_LONG_SIDE_MM if mask.has_background else ASSUMED_SPOT_MM
    assumed_mm = long_side_mm / max(header.rows, header.columns)
    return Spacing(assumed_mm, assumed_mm, ASSUMED)


def standardise(
    grey: np.ndarray,
    mask: BreastMask,
    spacing: Spacing,
    mm_per_px: float,
    normalisation: Normalisation = "breast z-score",
) -> Standardised:
    rows = max(1, round(grey.shape[0] * spacing.vertical_mm / mm_per_px))
    columns = max(1, round(grey.shape[1] * spacing.horizontal_mm / mm_per_px))
    breast = mask.at_size(rows, columns)
    if not breast.any():
        breast[:] = 255
    crop = Box(*cv2.boundingRect(breast))
    inside = breast[crop.slices] > 0
    pixels = resize(grey, rows, columns)[crop.slices].astype(np.float32)
    if normalisation == "fine detail":
        pixels, background = fine_detail(pixels, inside), 0.0
    elif normalisation in GREY_LEVELS:
        pixels, background = grey_levels((pixels * inside).astype(np.uint8), normalisation), 0.0
    else:
        pixels, background = _z_scores(pixels, inside)
    pixels[~inside] = background
    step_x, step_y = grey.shape[1] / columns, grey.shape[0] / rows
    box_px = Box(crop.x * step_x, crop.y * step_y, crop.width * step_x, crop.height * step_y)
    return Standardised(pixels, inside, background, box_px)


def grey_levels(grey: np.ndarray, normalisation: Normalisation) -> np.ndarray:
    """From 8-bit grey with the background at 0, to between 0 and 1.

    CLAHE's tiles have a fixed size, so a patch and a whole breast are equalised alike.
    """
    if normalisation == "clahe":
        rows, columns = grey.shape
        padded = np.pad(grey, [(0, -side % CLAHE_TILE_PX) for side in grey.shape], "symmetric")
        down, across = (side // CLAHE_TILE_PX for side in padded.shape)
        equalised = cv2.createCLAHE(CLAHE_CLIP, (across, down)).apply(padded)
        grey = equalised[:rows, :columns] * (grey > 0)
    return grey / np.float32(255)


def _z_scores(pixels: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, float]:
    """Zero mean and unit variance inside the breast, and the value of its darkest tissue."""
    tissue = pixels[inside]
    mean, spread = tissue.mean(), max(tissue.std(), np.float32(1))
    return (pixels - mean) / spread, float((np.percentile(tissue, 1) - mean) / spread)
