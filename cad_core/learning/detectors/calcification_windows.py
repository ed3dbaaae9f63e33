"""Training windows for calcifications: a piece of a crop set into normal tissue.

Crops are all there is to learn from, and they differ from whole views in size, brightness and
compression. So every window, with a lesion or without, is made by the same steps from a piece of
the same size, cut around its brightest specks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from cad_core.curation.crops import Crop, Film
from cad_core.imaging.geometry import ORIENTATIONS, Box
from cad_core.imaging.mammogram import load
from cad_core.imaging.resample import resize
from cad_core.inference.detail import blurred, evened, high_pass, softened
from cad_core.learning.detectors.targets import CORE, NORMAL, crop_targets, normal_targets
from cad_core.patches.mask import find_breast

CROP_SHARE = 0.75
"""Of the pieces without calcifications, those cut from mass crops rather than whole views."""
TRANSPLANT_SHARE = 0.2
ALONE_SHARE = 0.12
_CROP_JPEG_QUALITY = 75
_LARGEST_PIECE_PX = 160
"""Few mass crops are larger, and each piece needs its like without a lesion."""
_FEATHER_PX = 5


@dataclass(eq=False)
class Tissue:
    """A crop or a view at the model's scale."""

    film: Film
    grey: np.ndarray
    inside: np.ndarray
    spots: np.ndarray
    """Points (x, y), most of them where specks lie thickest."""

    def remember_false_marks(self, points: np.ndarray) -> None:
        """They take the place of a third of the spots, in turn."""
        if len(points):
            self.spots[::3] = np.resize(points, self.spots[::3].shape)

    @classmethod
    def prepare(cls, film: Film, mm_per_px: float, as_crop: bool = False) -> Tissue:
        """`as_crop` compresses a whole view as the crops were."""
        header = film.header()
        assert header.spacing
        stored = load(header).grey
        rows, columns = (
            (np.multiply(stored.shape, header.spacing.mm) / mm_per_px).round().astype(int)
        )
        inside = np.ones((rows, columns), bool)
        if not isinstance(film, Crop):
            inside = find_breast(stored).at_size(rows, columns) > 0
        if as_crop:
            jpeg = cv2.imencode(".jpg", stored, (cv2.IMWRITE_JPEG_QUALITY, _CROP_JPEG_QUALITY))[1]
            stored = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
        grey = resize(stored.astype(np.float32), rows, columns)
        thickness = blurred(_specks(evened(high_pass(grey, inside), inside)), 12)[::8, ::8]
        odds = (thickness.astype(float) ** 1.5 + 1e-9).ravel() * inside[::8, ::8].ravel()
        count = int(np.clip(odds.size / 16, 16, 2048))
        chosen = np.random.default_rng(0).choice(odds.size, count, p=odds / odds.sum())
        spots = 8 * np.column_stack(np.unravel_index(chosen, thickness.shape)[::-1])
        return cls(film, grey.astype(np.float16), inside, spots)

    def cut(
        self, rng: Generator, point: Sequence[float], size_px: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The detail near a point, turned and stretched, and where there is tissue in it."""
        whole_px = self.grey.shape[::-1]
        size_px = np.minimum(size_px, whole_px)
        corner = np.clip(point - size_px * rng.uniform(0.3, 0.7, 2), 0, whole_px - size_px)
        where = Box(*corner.astype(int), *size_px).slices
        grey, inside = self.grey[where].astype(np.float32), self.inside[where]
        detail = evened(high_pass(grey, inside), inside) if inside.any() else 0 * grey
        turn = ORIENTATIONS[rng.integers(len(ORIENTATIONS))]
        size = (size_px * np.exp(rng.uniform(-0.15, 0.2) + rng.uniform(-0.05, 0.05, 2))).astype(int)
        detail = cv2.resize(detail, tuple(size), interpolation=cv2.INTER_LANCZOS4)
        inside = cv2.resize(inside.astype(np.uint8), tuple(size), interpolation=cv2.INTER_NEAREST)
        return turn.apply(detail), turn.apply(inside > 0)


@dataclass(frozen=True, eq=False)
class Window:
    pixels: np.ndarray
    targets: np.ndarray
    source: Film
    piece_px: Box


class CalcificationSampler:
    def __init__(
        self,
        crops: Sequence[Crop],
        views: Sequence[Film],
        mm_per_px: float,
        cell_px: int,
        lesion_share: float,
    ) -> None:
        """`views` and the mass crops are taken to be free of calcifications."""
        self._cell_px, self._lesion_share = cell_px, lesion_share
        self._lesions, self._masses = (
            [Tissue.prepare(crop, mm_per_px) for crop in crops if crop.kind == kind]
            for kind in ("calcification", "mass")
        )
        self._mass_sizes = np.array([each.grey.shape[::-1] for each in self._masses]).reshape(-1, 2)
        self.views = [Tissue.prepare(v, mm_per_px, alike) for v in views for alike in (False, True)]

    def batch(self, rng: Generator, count: int, size_px: int) -> tuple[np.ndarray, np.ndarray]:
        windows = [self.window(rng, size_px, n < self._lesion_share * count) for n in range(count)]
        pixels = np.stack([each.pixels for each in windows])[..., None]
        return pixels, np.stack([each.targets for each in windows])

    def window(self, rng: Generator, size_px: int, with_lesion: bool) -> Window:
        canvas, inside = self._ground(rng, size_px)
        source = self._lesions[rng.integers(len(self._lesions))]
        piece_size_px = np.minimum(source.grey.shape[::-1], _LARGEST_PIECE_PX)
        if not with_lesion:
            source = self._without_lesion(rng, piece_size_px)
        piece, _ = source.cut(rng, rng.choice(source.spots), piece_size_px)
        transplant = bool(inside.all()) and rng.random() < TRANSPLANT_SHARE
        piece_px = _set_in(rng, canvas, inside, piece, transplant)
        cells = size_px // self._cell_px
        targets = normal_targets(cells)
        if with_lesion:
            assert isinstance(source.film, Crop)
            covered, specks = np.zeros((2, size_px, size_px), np.float32)
            covered[piece_px.slices] = 1
            specks[piece_px.slices] = _specks(canvas[piece_px.slices]) + 0.002
            targets = crop_targets(source.film, cells)
            targets[..., NORMAL] = cv2.dilate(resize(covered, cells, cells), np.ones((3, 3))) < 0.3
            targets[..., CORE] = resize(specks / specks.mean(), cells, cells) / cells**2
        pixels = softened(evened(_restyled(rng, canvas) * inside, inside)).astype(np.float32)
        return Window(pixels, targets, source.film, piece_px)

    def _ground(self, rng: Generator, size_px: int) -> tuple[np.ndarray, np.ndarray]:
        """Normal tissue, at times with its skin line; or nothing, as around a crop read alone."""
        if rng.random() < ALONE_SHARE:
            return np.zeros((size_px, size_px), np.float32), np.zeros((size_px, size_px), bool)
        view = self.views[rng.integers(len(self.views))]
        point = rng.choice(view.spots) + rng.normal(0, rng.choice((1, 100)), 2)
        detail, inside = view.cut(rng, point, np.full(2, round(1.25 * size_px)))
        return detail[:size_px, :size_px].copy(), inside[:size_px, :size_px].copy()

    def _without_lesion(self, rng: Generator, size_px: np.ndarray) -> Tissue:
        large = np.flatnonzero((self._mass_sizes >= size_px).all(1))
        if len(large) and rng.random() < CROP_SHARE:
            return self._masses[rng.choice(large)]
        return self.views[rng.integers(len(self.views))]


def _specks(detail: np.ndarray) -> np.ndarray:
    """The energy of small bright dots. A line or an edge curves one way only, and has none."""
    smooth = blurred(detail, 1.4)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order) / 4 for order in ((2, 0), (0, 2), (1, 1)))
    gentler_curve = -(xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    return np.asarray(np.clip(2.5 * gentler_curve - 1, 0, 2.5) ** 2)


def _set_in(
    rng: Generator, canvas: np.ndarray, inside: np.ndarray, piece: np.ndarray, transplant: bool
) -> Box:
    """Blends the piece in, or if `transplant` its brightest specks alone, and says where."""
    spare_px = np.subtract(canvas.shape, piece.shape)[::-1]
    x, y = (spare_px * rng.random(2)).astype(int)
    piece_px = Box(x, y, *piece.shape[::-1]).overlap(Box(0, 0, *canvas.shape[::-1]))
    piece = piece[piece_px._replace(x=piece_px.x - x, y=piece_px.y - y).slices]
    under = canvas[piece_px.slices]
    if transplant:
        fine = piece - blurred(piece, 8)
        bright = blurred(fine, 0.9)
        kept = cv2.dilate((bright > np.percentile(bright, 98)).astype(np.float32), np.ones((3, 3)))
        under += blurred(kept, 1) * (fine - (under - blurred(under, 8)))
    else:
        edges = (np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)) for n in piece.shape)
        share = np.clip(np.minimum.outer(*edges) / _FEATHER_PX, 0, 1)
        share[~inside[piece_px.slices]] = 1
        # Weights whose squares add to one keep the seam as rough as the tissue on both sides.
        under[:] = np.sqrt(share) * piece + np.sqrt(1 - share) * under
        inside[piece_px.slices] = True
    return piece_px


def _restyled(rng: Generator, detail: np.ndarray) -> np.ndarray:
    """Another detector's sharpness and grain, and another vendor's processing."""
    sharpness = rng.random()
    if sharpness < 0.2:
        detail = blurred(detail, rng.uniform(0.4, 0.9))
    elif sharpness < 0.55:
        detail = detail + rng.uniform(0.2, 1.5) * (detail - blurred(detail, rng.uniform(0.7, 3)))
    detail = detail - rng.uniform(-0.4, 0.6) * blurred(detail, rng.uniform(4, 12))
    if rng.random() < 0.4:
        grain = rng.standard_normal(detail.shape, np.float32)
        detail = detail + rng.uniform(0.3, 1.5) * blurred(grain, rng.uniform(0.3, 0.7))
    return detail
