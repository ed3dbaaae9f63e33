"""Teaching a model to find calcifications, from crops and a few whole views."""

import itertools
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from cad_core.curation.crops import Crop, View
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.inference.detail import fine_detail
from cad_core.inference.findings import Finding, find_lesions
from cad_core.inference.manifest import Look, ScoreClass
from cad_core.inference.preprocess import Standardised
from cad_core.inference.scores import ScoreMap, score_maps
from cad_core.inference.tiling import Scorer, score_breast
from cad_core.learning.detectors.calcification_windows import CalcificationSampler, Tissue

_MINING_FROM, _MINING_CHANCE = 0.15, 0.03


class CalcificationLessons:
    """A view with outlined calcifications is no normal tissue: it and its patient are held out."""

    def __init__(
        self,
        crops: Sequence[Crop],
        views: Sequence[View],
        look: Look,
        classes: tuple[ScoreClass, ...],
        scorer: Scorer,
        lesion_share: float,
    ) -> None:
        self._look, self._classes, self._scorer = look, classes, scorer
        tiling = look.tiling
        self.sampler = CalcificationSampler(
            *lessons(crops, views), tiling.mm_per_px, tiling.cell_px, lesion_share
        )
        self._to_mine = itertools.cycle(self.sampler.views[::2] + self.sampler.views[1::2])
        self._held_out = [
            (crop, Tissue.prepare(crop, tiling.mm_per_px))
            for crop in crops
            if crop.split == "validation"
        ]

    def mine(self, rng: np.random.Generator, done: float) -> None:
        if done >= _MINING_FROM and rng.random() < _MINING_CHANCE:
            view = next(self._to_mine)
            view.remember_false_marks(np.array([(at.x, at.y) for at in self._read(view)[1]]))

    def check(self) -> dict[str, float]:
        """How well calcification crops are told from mass crops, and malignant from benign."""
        found, graded = [], []
        for crop, tissue in self._held_out:
            scores = self._read(tissue)[0]
            found.append((crop.kind == "calcification", scores.lesion.max()))
            if crop.kind == "calcification":
                graded.append((crop.malignant, scores.malignancy_in(scores.extent_px)))
        figures = {"auc_calcification_found": found, "auc_calcification": graded}
        return {
            name: round(float(roc_auc_score(*zip(*pairs, strict=True))), 4)
            for name, pairs in figures.items()
        }

    def _read(self, tissue: Tissue) -> tuple[ScoreMap, tuple[Finding, ...]]:
        whole_px, mm = Box(0, 0, *tissue.grey.shape[::-1]), self._look.tiling.mm_per_px
        pixels = fine_detail(tissue.grey.astype(np.float32), tissue.inside)
        image = Standardised(pixels, tissue.inside, 0, whole_px)
        scored = score_breast(image, self._scorer, self._look.tiling)
        maps = score_maps(*scored, self._classes, self._look, {})
        return maps[0], find_lesions(maps, whole_px, Spacing(mm, mm, "model"))


def lessons(
    crops: Sequence[Crop], views: Sequence[View], split: str = "train"
) -> tuple[list[Crop], list[View]]:
    """The crops of a split, and the views that serve as normal tissue.

    A mass crop or a view serves only if its patient has no calcifications.
    """
    held_out = {view.patient for view in views if view.clusters_px}
    calcified = {crop.patient for crop in crops if crop.kind == "calcification"}
    chosen = [
        crop
        for crop in crops
        if crop.split == split
        and crop.patient not in (calcified if crop.kind == "mass" else held_out)
    ]
    return chosen, [
        each for each in views if each.split == "train" and each.patient not in calcified
    ]
