"""The "fine detail" normalisation, in which calcifications are sought. Sizes suit 0.1 mm pixels.

It is local, so a tight crop, a whole film and a digital view of the same tissue come out alike:
brightness, contrast and the grey curve are all gone.
"""

import cv2
import numpy as np

COARSEST_PX = 10
TEXTURE_PX = (0.6, 2.5)
NEIGHBOURHOOD_PX = 28
_FLATTEST = 0.4


def fine_detail(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return softened(evened(high_pass(pixels, inside), inside))


def high_pass(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return np.asarray((pixels - _local_mean(pixels, inside, COARSEST_PX)) * inside)


def evened(detail: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Detail in units of the texture around it, to which calcifications themselves add little."""
    fine, coarse = (_local_mean(detail, inside, sigma_px) for sigma_px in TEXTURE_PX)
    texture = np.abs(fine - coarse)
    texture += 0.25 * np.median(texture[inside][::7]) + 1e-4
    usual = np.exp(_local_mean(np.log(texture), inside, NEIGHBOURHOOD_PX))
    # Where the grey is clipped there is no texture, and what is left must not be blown up.
    return np.asarray(detail / np.maximum(usual, _FLATTEST * np.median(usual[inside][::7])))


def softened(detail: np.ndarray) -> np.ndarray:
    """Near unit variance, with a coarse calcification only a few times as bright as a fine one."""
    return np.asarray(3 * np.arcsinh(detail / 7))


def blurred(pixels: np.ndarray, sigma_px: float) -> np.ndarray:
    """A Gaussian blur. A wide one is made at a smaller size."""
    step = int(sigma_px / 2)
    if step < 2:
        return cv2.GaussianBlur(pixels, (0, 0), sigma_px)
    rows, columns = pixels.shape
    size = max(1, round(columns / step)), max(1, round(rows / step))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / step), (columns, rows))


def _local_mean(values: np.ndarray, inside: np.ndarray, sigma_px: float) -> np.ndarray:
    weights = inside.astype(np.float32)
    return np.asarray(blurred(values * weights, sigma_px) / (blurred(weights, sigma_px) + 1e-6))
