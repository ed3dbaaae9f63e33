"""Teaching a model to find masses: windows from whole images, mined for its own false marks."""

import itertools
from collections.abc import Sequence

import numpy as np

from cad_core.curation.cases import Case
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import find_lesions
from cad_core.inference.manifest import Look, ScoreClass
from cad_core.inference.scores import score_maps
from cad_core.inference.tiling import Scorer, score_breast
from cad_core.learning.detectors.mass_windows import TrainingImage, WindowSampler
from cad_core.learning.evaluation.froc import Outcome, summarise

_MINING_FROM = 0.1


class MassLessons:
    def __init__(
        self,
        cases: Sequence[Case],
        validation: Sequence[Case],
        look: Look,
        classes: tuple[ScoreClass, ...],
        scorer: Scorer,
        lesion_share: float,
    ) -> None:
        self._look, self._classes, self._scorer = look, classes, scorer
        images = [TrainingImage.prepare(case, look.tiling.mm_per_px) for case in cases]
        self._held_out = [TrainingImage.prepare(case, look.tiling.mm_per_px) for case in validation]
        self.sampler = WindowSampler(images, look.tiling.cell_px, lesion_share)
        self._to_mine = itertools.cycle(images)

    def mine(self, rng: np.random.Generator, done: float) -> None:
        """Reads the next training image, at about every second call."""
        if done >= _MINING_FROM and rng.random() < 0.5:
            image = next(self._to_mine)
            image.remember_false_marks(self._read(image).findings)

    def check(self) -> dict[str, float]:
        return summarise([Outcome.of(each.case, self._read(each)) for each in self._held_out])

    def _read(self, each: TrainingImage) -> Analysis:
        scored = score_breast(each.image, self._scorer, self._look.tiling)
        maps = score_maps(*scored, self._classes, self._look, {})
        return Analysis(each.spacing, None, maps, find_lesions(maps, each.stored_px, each.spacing))
