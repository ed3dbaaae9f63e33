"""Random changes that make one scanner's film look like another vendor's image."""

import cv2
import numpy as np

from cad_core.inference.detail import blurred

_KNOTS = np.array([-3.0, -1.5, -0.5, 0.5, 1.5, 3.0, 6.0])


def random_pose(rng: np.random.Generator) -> np.ndarray:
    """A 2x2 matrix: any rotation, perhaps a mirror, and some change of size and shape."""
    angle = rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(rng.uniform(-0.3, 0.3) + rng.uniform(-0.1, 0.1, 2)) * (rng.choice((-1, 1)), 1)
    return rotation @ np.diag(stretch)


def restyle(window: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another grey curve, local contrast, sharpness and grain."""
    if rng.random() < 0.7:
        levels = np.cumsum(np.diff(_KNOTS, prepend=0) * np.exp(rng.normal(0, 0.3, len(_KNOTS))))
        levels -= np.interp(0, _KNOTS, levels)
        window = np.interp(window, _KNOTS, levels).astype(np.float32)
    if rng.random() < 0.45:  # digital processing lifts structure over the breast's thickness
        window = window + rng.uniform(0.2, 1.5) * detail(window, rng.uniform(4, 30))
    sharpness = rng.random()
    if sharpness < 0.2:
        window = cv2.GaussianBlur(window, (0, 0), rng.uniform(0.5, 1.2))
    elif sharpness < 0.5:
        window = window + rng.uniform(0.3, 1.5) * detail(window, rng.uniform(0.8, 2.5))
    window = window * np.exp(rng.uniform(-0.3, 0.25)) + rng.normal(0, 0.25)
    if rng.random() < 0.35:
        window = window + rng.uniform(0.01, 0.07) * rng.standard_normal(window.shape, np.float32)
    return window.astype(np.float32)


def detail(window: np.ndarray, sigma_px: float) -> np.ndarray:
    """What a Gaussian blur takes away."""
    return np.asarray(window - blurred(window, sigma_px))
