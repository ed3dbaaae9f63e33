"""The size of a pixel in the breast (PS3.3 10.7.1.1)."""

import math

from pydicom import Dataset

from cad_core.imaging.dicom.attributes import functional_group, number, numbers, text
from cad_core.imaging.header import Spacing
from cad_core.imaging.limits import LEAST_MM, MOST_MM

BELIEVABLE_FACTOR = (0.99, 4.0)


def magnification(dataset: Dataset) -> float | None:
    """The stated magnification factor, if it is believable."""
    factor = number(dataset, "EstimatedRadiographicMagnificationFactor")
    low, high = BELIEVABLE_FACTOR
    return factor if factor is not None and low <= factor <= high else None


def frame_spacing(dataset: Dataset, frame: int) -> Spacing | None:
    measures = functional_group(dataset, "PixelMeasuresSequence", frame)
    pair = _pair(measures, "PixelSpacing") if measures else None
    return Spacing(*pair, "Pixel Measures") if pair else None


def read_spacing(dataset: Dataset) -> Spacing | None:
    if measured := frame_spacing(dataset, 0):
        return measured
    pixel, imager = _pair(dataset, "PixelSpacing"), _pair(dataset, "ImagerPixelSpacing")
    if pixel and text(dataset, "PixelSpacingCalibrationType") == "FIDUCIAL":
        return Spacing(*pixel, "Pixel Spacing, calibrated")
    factor = magnification(dataset)
    stated = number(dataset, "EstimatedRadiographicMagnificationFactor")
    if pixel and imager and stated and not factor and _same(pixel, imager, stated):
        pixel = None  # derived from the absurd factor
    if pixel and text(dataset, "PixelSpacingCalibrationType"):
        return Spacing(*pixel, "Pixel Spacing, calibrated")
    if pixel and not (imager and _same(pixel, imager)):
        return Spacing(*pixel, "Pixel Spacing")
    if imager and factor and factor != 1:
        source = f"Imager Pixel Spacing / magnification {factor:.3g}"
        return Spacing(imager[0] / factor, imager[1] / factor, source)
    if imager:
        return Spacing(*imager, "Imager Pixel Spacing")
    scanned = _pair(dataset, "NominalScannedPixelSpacing")
    return Spacing(*scanned, "Nominal Scanned Pixel Spacing") if scanned else None


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    found = numbers(dataset, keyword)
    if len(found) in (1, 2) and all(LEAST_MM <= mm <= MOST_MM for mm in found):
        return found[0], found[-1]
    return None


def _same(pixel: tuple[float, float], imager: tuple[float, float], factor: float = 1) -> bool:
    return all(
        math.isclose(a * factor, b, rel_tol=2e-3) for a, b in zip(pixel, imager, strict=True)
    )
