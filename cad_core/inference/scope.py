"""Which images a model may be asked about."""

import cv2
import numpy as np

from cad_core.imaging.header import Header, Label, Spacing
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.manifest import Look
from cad_core.patches.mask import BreastMask

_OUTSIDE = {
    Label.NOT_BREAST: "its header says that it is not a mammogram",
    Label.FOR_PROCESSING: "it is a FOR PROCESSING image",
    Label.TOMOSYNTHESIS: "it is tomosynthesis",
    Label.PROJECTION: "it is a tomosynthesis projection",
    Label.SYNTHETIC: "it is a synthetic 2D view",
    Label.CONTRAST: "it is a contrast view",
    Label.SUBTRACTION: "it is a contrast subtraction view",
    Label.MAGNIFICATION: "it is a magnification view",
    Label.SPECIMEN: "it shows a specimen",
    Label.IMPLANT: "it shows an implant",
}
SMALLEST_PX = 128
SIDE_MM = (15, 700)
CLOSE_UP_PX, CLOSE_UP_MM = 48, 3
"""Calcifications are sought in a close-up as small as this."""
COARSEST_DETAIL_MM = 0.25
_ONE_LESION_PX = 320
"""A smaller picture may be filled by one calcification or skin fold, with steep sides and gaps."""


def excluded_by_header(header: Header) -> str | None:
    """Why the image is out of scope, where that can be told without its pixels."""
    return next((reason for label, reason in _OUTSIDE.items() if label in header.labels), None)


def excluded_by_size(mammogram: Mammogram, spacing: Spacing, look: Look) -> str | None:
    rows, columns = mammogram.codes.shape
    height_mm, width_mm = rows * spacing.vertical_mm, columns * spacing.horizontal_mm
    is_fine, size = look.normalisation == "fine detail", f"{width_mm:.1f} x {height_mm:.1f} mm"
    least_px, least_mm = (CLOSE_UP_PX, CLOSE_UP_MM) if is_fine else (SMALLEST_PX, SIDE_MM[0])
    if min(rows, columns) < least_px:
        return f"it is too small ({columns} x {rows} pixels; {least_px} a side are needed)"
    if min(height_mm, width_mm) < least_mm:
        return f"it is too small ({size}; {least_mm} mm a side are needed)"
    if max(height_mm, width_mm) > SIDE_MM[1]:
        return f"at its scale it is {size}, which is no mammogram"
    if is_fine and max(spacing.mm) > COARSEST_DETAIL_MM:
        return f"its {max(spacing.mm):.2f} mm pixels are too coarse to show calcifications"
    return None


def excluded_by_content(mammogram: Mammogram, mask: BreastMask) -> str | None:
    if mammogram.coloured_share > 0.1:
        return "it is a colour picture, not a mammogram"
    if mask.problem:
        return f"its mask failed: {mask.problem}"
    # Shrinking averages noise away. The sample leaves out the rim, where a film's edge may lie.
    is_noise = mask.grey.std() < 0.4 * mammogram.grey[8::16, 8::16].std()
    if is_noise or not looks_like_tissue(mask):
        return "it does not look like a mammogram"
    return None


def looks_like_tissue(mask: BreastMask) -> bool:
    """Tissue is neither flat nor noise, and its sharp details are bright ones.

    Photographs, pages and charts have flat areas or dark lines. The bounds lie beyond every film
    and digital mammogram at hand, since refusing one of those is the worse mistake.
    """
    inside = cv2.erode(mask.region.view(np.uint8), np.ones((21, 21)), borderValue=0).view(bool)
    inside = inside if inside.any() else mask.region
    steps = cv2.morphologyEx(mask.grey, cv2.MORPH_GRADIENT, np.ones((3, 3)))[inside]
    roughness = max(2.0, float(np.median(steps)))
    if (steps == 0).mean() >= 0.4:
        return False
    if max(mask.stored_shape) < _ONE_LESION_PX:
        return roughness < 72

    def lines(operation: int) -> float:
        found = cv2.morphologyEx(mask.grey, operation, np.ones((9, 9)))
        return float(np.percentile(found[inside], 99))

    dark = lines(cv2.MORPH_BLACKHAT)
    is_drawn_dark = dark >= 6.5 * roughness or (dark > 40 and dark > 1.1 * lines(cv2.MORPH_TOPHAT))
    return roughness < 36 and not is_drawn_dark
