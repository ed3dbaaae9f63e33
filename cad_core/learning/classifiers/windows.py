"""Stored patches as a model sees them: at its scale and size, and in training, augmented."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from cad_core.curation.export.levelling import Item, turned
from cad_core.imaging.resample import resize
from cad_core.inference.manifest import Look
from cad_core.inference.preprocess import grey_levels
from cad_core.inference.tiling import BATCH_PIXELS
from cad_core.learning.catalogue import Augmentation
from cad_core.learning.patch_sets import PatchSet

Change = Callable[[np.ndarray, Item], np.ndarray]
_EDGE_ODDS = (0.6, 0.25, 0.15)
"""Of none, one and two."""
_DEEP_EDGE_ODDS = 0.25


def windows(
    patches: PatchSet, items: Sequence[Item], look: Look, change: Change = lambda grey, _: grey
) -> np.ndarray:
    rows, made = [item.row for item in items], []
    for item, grey in zip(items, patches.grey(rows), strict=True):
        zoom = patches.table["spacing_mm"][item.row] / look.tiling.mm_per_px
        grey = _fitted(grey, max(1, round(len(grey) * zoom)), look.tiling.window_px)
        made.append(grey_levels(change(grey, item), look.normalisation))
    return np.stack(made)[..., None]


def batches(patches: PatchSet, rows: np.ndarray, look: Look) -> Iterator[np.ndarray]:
    count = max(1, BATCH_PIXELS // look.tiling.window_px**2)
    for first in range(0, len(rows), count):
        yield windows(patches, [Item(row) for row in rows[first : first + count].tolist()], look)


def augmenter(name: Augmentation, rng: np.random.Generator, is_lesion: np.ndarray) -> Change:
    """The papers change only the copies that level the classes; "even" changes every patch."""
    changes: dict[Augmentation, Change] = {
        "even": lambda grey, item: _at_an_edge(_even(grey, rng), rng, is_lesion[item.row]),
        "first-paper": turned,
        "second-paper": lambda grey, item: _second_paper(grey, rng) if item.degrees else grey,
        "none": lambda grey, _: grey,
    }
    return changes[name]


def _fitted(grey: np.ndarray, side_px: int, window_px: int) -> np.ndarray:
    """Resampled to `side_px`, then cut or mirrored about its centre to fill the window."""
    if side_px != len(grey):
        grey = resize(grey, side_px, side_px)
    before = abs(window_px - side_px) // 2
    if side_px >= window_px:
        return grey[before : before + window_px, before : before + window_px]
    return np.pad(grey, (before, window_px - side_px - before), "symmetric")


def _even(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    degrees = 90 * rng.integers(4) + rng.uniform(-15, 15)
    shape = np.diag([rng.choice((-1, 1)), 1]) * np.exp(rng.uniform(-0.2, 0.1))
    moved = _warped(grey, degrees, shape, rng.uniform(-0.15, 0.15, 2), cv2.BORDER_REFLECT)
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.25, 0.25)) * rng.uniform(0.85, 1.1)
    return cv2.LUT(moved, (255 * curve).round().clip(0, 255).astype(np.uint8))


def _at_an_edge(grey: np.ndarray, rng: np.random.Generator, is_lesion: bool) -> np.ndarray:
    """Sometimes blanks a side or two, as the skin line or the image's border does.

    Stored patches seldom show an edge, and a breast's windows often do. A lesion stays in view, so
    only normal patches are blanked deeply. Narrow edges are as common in every class, or a model
    would take the chest wall's for a sign of a lesion.
    """
    y, x = (np.indices(grey.shape, np.float32) + 0.5) / len(grey) - 0.5
    edges = list(rng.uniform(0.2, 0.5, rng.choice(3, p=_EDGE_ODDS)))
    if not is_lesion and rng.random() < _DEEP_EDGE_ODDS:
        edges.append(rng.uniform(-0.4, 0.2))
    for edge in edges:
        is_border = rng.random() < 0.4
        angle = np.pi / 2 * rng.integers(4) if is_border else rng.uniform(0, 2 * np.pi)
        depth = edge - x * np.cos(angle) - y * np.sin(angle)
        fading = 1e-6 if is_border else rng.uniform(0.01, 0.3)
        grey = (grey * np.sqrt(np.clip(depth / fading, 0, 1))).astype(np.uint8)
    return grey


def _second_paper(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shear = np.array([[1, rng.uniform(-0.2, 0.2)], [0, 1]])
    shape = shear * rng.uniform(0.8, 1.2, 2) * rng.choice((-1, 1), 2)
    return _warped(
        grey, rng.uniform(-40, 40), shape, rng.uniform(-0.2, 0.2, 2), cv2.BORDER_REPLICATE
    )


def _warped(
    grey: np.ndarray, degrees: float, shape: np.ndarray, shift: np.ndarray, fill: int
) -> np.ndarray:
    """`shift` is in shares of the side."""
    pose = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] @ shape
    center = np.full(2, (len(grey) - 1) / 2)
    placing = np.column_stack([pose, center + shift * len(grey) - pose @ center])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grey, placing, grey.shape, flags=flags, borderMode=fill)
