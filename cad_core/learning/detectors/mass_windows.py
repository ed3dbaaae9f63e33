"""Training windows drawn from whole images: on lesions, on false marks and anywhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from cad_core.curation.cases import Case, Lesion
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.imaging.mammogram import load
from cad_core.inference.findings import Finding
from cad_core.inference.preprocess import Standardised, model_spacing, standardise
from cad_core.learning.detectors.augment import detail, random_pose, restyle
from cad_core.learning.detectors.targets import NORMAL, cell_targets
from cad_core.patches.mask import find_breast

FALSE_MARK_SHARE = 0.55
"""Of the windows that are not on lesions."""
OVERLAY_SHARE = 0.3
_SPOTS = 256


@dataclass(eq=False)
class TrainingImage:
    case: Case
    image: Standardised
    spacing: Spacing
    stored_px: Box
    lesions: tuple[Lesion, ...]
    """With boxes in the standardised image."""
    spots: np.ndarray
    """Points spread over the breast, more of them in dense tissue."""
    false_marks: list[tuple[tuple[float, float], float]] = field(default_factory=list)

    @classmethod
    def prepare(cls, case: Case, mm_per_px: float) -> TrainingImage:
        header = case.header()
        grey = load(header).grey
        mask = find_breast(grey)
        spacing = model_spacing(header, mask)
        image = standardise(grey, mask, spacing, mm_per_px)
        lesions = tuple(
            replace(each, box_px=image.from_stored(each.box_px)) for each in case.lesions
        )
        tissue = np.argwhere(image.breast[::4, ::4]) * 4
        density = 1 + image.pixels[tuple(tissue.T)].clip(-0.5, 1).astype(float)
        spots = np.random.default_rng(0).choice(tissue[:, ::-1], _SPOTS, p=density / density.sum())
        return cls(case, image, spacing, Box(0, 0, header.columns, header.rows), lesions, spots)

    def remember_false_marks(self, findings: Sequence[Finding]) -> None:
        self.false_marks = [
            (self.image.from_stored(Box(each.x, each.y, 0, 0)).center, each.score)
            for each in findings
            if not any(lesion.box_px.contains(each.x, each.y) for lesion in self.case.lesions)
        ]


class WindowSampler:
    def __init__(self, images: Sequence[TrainingImage], cell_px: int, lesion_share: float) -> None:
        self._lesion_share = lesion_share
        self._images, self._cell_px = images, cell_px
        self._lesions = [(image, each.box_px.center) for image in images for each in image.lesions]

    def batch(self, rng: Generator, count: int, size_px: int) -> tuple[np.ndarray, np.ndarray]:
        """Windows and the targets of their cells."""
        on_lesions = rng.integers(len(self._lesions), size=round(self._lesion_share * count))
        places = [self._lesions[index] for index in on_lesions]
        marks = [((each, at), score) for each in self._images for at, score in each.false_marks]
        if marks:
            odds = np.array([score for _, score in marks]) ** 0.75
            chosen = rng.choice(
                len(marks), round(FALSE_MARK_SHARE * (count - len(places))), p=odds / odds.sum()
            )
            places += [marks[index][0] for index in chosen]
        places += [self._anywhere(rng) for _ in range(count - len(places))]
        windows, targets = zip(
            *(self._window(rng, image, point, size_px) for image, point in places), strict=True
        )
        return np.stack(windows)[..., None], np.stack(targets)

    def _anywhere(self, rng: Generator) -> tuple[TrainingImage, tuple[float, float]]:
        image = self._images[int(rng.integers(len(self._images)))]
        return image, rng.choice(image.spots)

    def _window(
        self, rng: Generator, image: TrainingImage, point: tuple[float, float], size_px: int
    ) -> tuple[np.ndarray, np.ndarray]:
        window, targets = self._cut(rng, image, point, size_px)
        if rng.random() < OVERLAY_SHARE:
            # X-rays add up: normal tissue laid over a window hides a lesion as dense tissue does.
            other, its_targets = self._cut(rng, *self._anywhere(rng), size_px)
            if its_targets[..., NORMAL].all():
                tissue = window > image.image.background + 0.3
                window += rng.uniform(0.2, 0.6) * detail(other, 24).clip(-1, 1) * tissue
        return restyle(window, rng), targets

    def _cut(
        self, rng: Generator, image: TrainingImage, point: tuple[float, float], size_px: int
    ) -> tuple[np.ndarray, np.ndarray]:
        pose = random_pose(rng)
        origin = point - pose @ (size_px * rng.uniform(0.25, 0.75, 2))
        window = cv2.warpAffine(
            image.image.pixels,
            np.column_stack([pose, origin + pose @ (0.5, 0.5) - 0.5]),
            (size_px, size_px),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderValue=image.image.background,
        )
        centers = np.arange(self._cell_px / 2, size_px, self._cell_px)
        points = np.stack(np.meshgrid(centers, centers), -1) @ pose.T + origin
        cell_px = self._cell_px * np.sqrt(abs(np.linalg.det(pose)))
        return window, cell_targets(points, image.lesions, cell_px)
