"""From stored values to grey levels: modality transform, VOI transform, then polarity."""

from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

_AS_STORED = bytes(range(256))
_SAMPLED_ROWS = 500


@dataclass(frozen=True)
class Window:
    """A VOI transform: a curve laid over `width` modality values around `center` (PS3.3 C.11.2).

    A LUT is a window too, so moving or widening it keeps the shape of its curve.
    """

    name: str
    center: float
    width: float
    shape: Literal["linear", "sigmoid", "lut"] = "linear"
    lut: np.ndarray | None = field(default=None, compare=False, repr=False)

    @classmethod
    def between(cls, name: str, low: float, high: float) -> Window:
        return cls(name, (low + high) / 2, high - low)

    def brightness(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1."""
        position = (values - self.center) / max(self.width, 1e-6)
        if self.shape == "sigmoid":
            return 0.5 + 0.5 * np.tanh(2 * position)
        if self.lut is not None:
            return np.interp(position, np.linspace(-0.5, 0.5, len(self.lut)), self.lut)
        return np.clip(position + 0.5, 0, 1)

    def adjusted(self, shift: float, widening: float) -> Window:
        """Moved by `shift` of its own width, and `widening` times as wide."""
        return replace(self, center=self.center + shift * self.width, width=self.width * widening)


@dataclass(frozen=True, eq=False)
class GreyScale:
    """How a frame's codes are shown. `values` and `padding` have an entry for every code."""

    values: np.ndarray
    padding: np.ndarray
    inverse: bool
    windows: tuple[Window, ...]
    """The default comes first."""

    def table(self, window: Window | None = None, invert: bool = False) -> np.ndarray:
        """The grey level of every code. Padding is black whatever the window and polarity."""
        brightness = (window or self.windows[0]).brightness(self.values)
        if self.inverse != invert:
            brightness = 1 - brightness
        table = (brightness * 255 + 0.5).astype(np.uint8)
        table[self.padding] = 0
        return table


def apply_table(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    return codes.copy() if is_as_stored(table) else cv2.LUT(codes, table)


def is_as_stored(table: np.ndarray) -> bool:
    return table.dtype == np.uint8 and table.tobytes() == _AS_STORED


def encode(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Any pixels as unsigned codes of 8 or 16 bits, with the stored value of every code."""
    if pixels.dtype.kind in "ub" and pixels.itemsize <= 2:
        codes = np.ascontiguousarray(pixels, f"=u{pixels.itemsize}")
        return codes, np.arange(256**pixels.itemsize, dtype=float)
    pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    low, high = float(pixels.min()), float(pixels.max())
    whole = pixels.dtype.kind != "f" and high - low <= 0xFFFF
    step = 1.0 if whole else (high - low) / 0xFFFF or 1.0
    codes = np.rint((pixels.astype(np.float32) - low) / step).astype(np.uint16)
    return codes, low + step * np.arange(0x10000)


def automatic_windows(
    codes: np.ndarray, values: np.ndarray, padding: np.ndarray
) -> tuple[Window, Window]:
    """The image's whole range, and the range of its tissue. Padding counts in neither."""
    # Some rows tell as well as all how the values are shared, if the extremes are known apart.
    is_plain = not padding.any() and (np.diff(values) >= 0).all()
    rows = codes[:: 1 + len(codes) // _SAMPLED_ROWS if is_plain else 1]
    counts = cv2.calcHist([rows], [0], None, [len(values)], [0, len(values)]).ravel().astype(float)
    counts[[int(each) for each in cv2.minMaxLoc(codes)[:2]]] += 1
    counts[padding] = 0
    used = np.flatnonzero(counts)
    if len(used) < 3:
        low, high = (values[used].min(), values[used].max()) if len(used) == 2 else (0, 255)
        return Window.between("Full range", low, high), Window.between("Tissue", low, high)
    used = used[np.argsort(values[used])]
    # Air and saturated film pile up at the two extremes.
    inner = used[1:-1]
    share = np.cumsum(counts[inner]) / counts[inner].sum()
    low, high = values[inner[np.searchsorted(share, (0.03, 0.998))]]
    return (
        Window.between("Full range", values[used[0]], values[used[-1]]),
        Window.between("Tissue", low, high),
    )
