"""A ruler or an ellipse on an image."""

import math
from dataclasses import dataclass

from cad_core.imaging.header import Spacing


@dataclass
class Measurement:
    start_px: tuple[float, float]
    end_px: tuple[float, float]
    is_ellipse: bool
    """If so, the two points are opposite corners of its box."""
    spacing: Spacing | None
    """Of the frame that it was drawn on."""

    @property
    def reading(self) -> str:
        spacing = self.spacing
        down, across = spacing.mm if spacing else (1, 1)
        width = abs(self.end_px[0] - self.start_px[0]) * across
        height = abs(self.end_px[1] - self.start_px[1]) * down
        unit, form = ("mm", ".1f") if spacing else ("px", ".0f")
        if not self.is_ellipse:
            return f"{math.hypot(width, height):{form}} {unit}"
        axes = f"{max(width, height):{form}} x {min(width, height):{form}} {unit}"
        return f"{axes}, {math.pi / 4 * width * height:.0f} {unit}²"
