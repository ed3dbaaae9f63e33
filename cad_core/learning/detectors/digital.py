"""A film as a digital unit might have shown it, since film is all there is to learn from."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from cad_core.inference.detail import blurred, local_mean
from cad_core.inference.preprocess import Standardised, z_scores


def as_digital(film: Standardised, mm_per_px: float, rng: Generator) -> Standardised:
    """Evenly thick up to a bright skin line, with strong local contrast and dark fat."""
    breast = film.breast
    depth_mm = mm_per_px * cv2.distanceTransform(breast.view(np.uint8), cv2.DIST_L2, 5).clip(0, 999)
    pixels = film.pixels - rng.uniform(0.6, 1) * _thinning(film, depth_mm)
    pixels -= rng.uniform(0.2, 0.8) * local_mean(pixels, breast, 25 / mm_per_px)
    for sigma_mm, most in ((rng.uniform(3, 8), 1.0), (rng.uniform(0.5, 1.5), 0.7)):
        pixels += rng.uniform(0, most) * (pixels - local_mean(pixels, breast, sigma_mm / mm_per_px))
    black, white = np.percentile(pixels[breast][::7], (0.5, rng.uniform(99, 100)))
    grey = np.clip((pixels - black) / max(white - black, 1e-6), 0, None) ** rng.uniform(1, 2.2)
    if breast.any() and not breast.all() and rng.random() < 0.7:
        grey += rng.uniform(0.1, 0.5) * np.exp(-((depth_mm / rng.uniform(0.8, 2.5)) ** 2))
        grey += rng.uniform(0, 0.7) * _nipple(breast, rng.uniform(3, 7) / mm_per_px)
    pixels, background = z_scores(255 * np.clip(grey, 0, 1).astype(np.float32), breast)
    pixels[~breast] = background
    return replace(film, pixels=pixels, background=background)


def _thinning(film: Standardised, depth_mm: np.ndarray) -> np.ndarray:
    """The usual brightness at each pixel's depth under the skin."""
    rings = np.minimum(depth_mm, 30).astype(int)[film.breast]
    counts = np.bincount(rings)
    means = np.bincount(rings, film.pixels[film.breast])[counts > 0] / counts[counts > 0]
    return np.interp(depth_mm, np.flatnonzero(counts) + 0.5, means).astype(np.float32)


def _nipple(breast: np.ndarray, radius_px: float) -> np.ndarray:
    """A disc where the breast reaches furthest from the chest wall."""
    is_wall_left = breast[:, : breast.shape[1] // 2].mean() > breast.mean()
    x = breast.shape[1] - 1 if is_wall_left else 0
    disc = np.zeros(breast.shape, np.float32)
    centre = x + round(radius_px * (-0.5 if is_wall_left else 0.5)), int(breast[:, x].argmax())
    return blurred(cv2.circle(disc, centre, round(radius_px), 1, cv2.FILLED), 2)
