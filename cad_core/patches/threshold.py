"""Thresholds between background and breast, from a 256-bin histogram."""

from dataclasses import dataclass

import cv2
import numpy as np

FIXED_THRESHOLD = 25


@dataclass(frozen=True)
class Triangle:
    """Zack's construction: a line from the background's peak to the histogram's bright end.

    The threshold is the grey level that lies farthest below that line.
    """

    histogram: np.ndarray
    peak: int
    end: int
    threshold: int
    bright_median: float
    """Of the levels above the threshold; the threshold itself if there are none."""


def otsu(grey: np.ndarray) -> int:
    return int(cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0])


def triangle(levels: np.ndarray, peak_limit: int = 255) -> Triangle:
    """The triangle over these grey levels, with its peak no brighter than `peak_limit`."""
    histogram = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel().astype(float)
    # A stretched or requantised picture has empty bins, and each would pass for a valley.
    used = np.flatnonzero(histogram)
    if not used.size:
        return Triangle(histogram, 0, 0, 0, 0)
    end = int(used[-1])
    filled = np.interp(np.arange(256), used, histogram[used], left=0, right=0)
    peak = int(np.argmax(filled[: max(peak_limit, used[0]) + 1]))
    line = np.linspace(filled[peak], 0, end - peak + 1)
    threshold = peak + int(np.argmax(line - filled[peak : end + 1]))
    above = np.cumsum(histogram * (np.arange(256) > threshold))
    middle = np.searchsorted(above, ((above[-1] + 1) // 2, above[-1] // 2 + 1)).mean()
    return Triangle(filled, peak, end, threshold, float(middle) if above[-1] else threshold)
