"""What settings come to on one set of patches: outputs, scale, an epoch and a schedule."""

import math

import numpy as np

from cad_core.curation.export.levelling import Item, levelling_copies
from cad_core.curation.words import LESIONS
from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Look, Tiling
from cad_core.learning import tasks
from cad_core.learning.catalogue import Settings, check_shapes
from cad_core.learning.patch_sets import PatchSet
from cad_core.learning.runs import Schedule

_USUAL_PX = (96, 128)
_SMALL_WINDOW_MM = 19.0
"""One this small moves by half its side, since a breast would take too many quarters."""
_SHORTEST_EPOCH = 10
"""In steps. With fewer, a small data set would be checked more than it is trained on."""


class Plan:
    """It looks at the training and validation splits only."""

    def __init__(self, patches: PatchSet, settings: Settings, fold: int | None = None) -> None:
        check_shapes(settings)
        self.patches, self.settings, self.fold = patches, settings, fold
        training, validation = patches.rows("train", fold), patches.rows("validation", fold)
        stated = patches.table[training]
        self.table = tasks.with_kinds(patches.table, settings.kind or tasks.usual_kind(stated))
        self.task = tasks.choose_task(self.table[training], settings.task)
        self.classes = tasks.outputs(self.table[training], self.task)
        self.targets = tasks.targets(self.table, self.task, self.classes)
        self.training, self.validation = (r[self.targets[r] >= 0] for r in (training, validation))
        if lacking := tasks.missing_classes(self.table[self.validation], "binary"):
            raise MammoscopeError(
                f"the validation split has no {' or '.join(lacking)} patches, so a model could be"
                " neither checked nor calibrated: add patients, or give that split a larger share"
            )
        if set(patches.patients_of(self.training)) & set(patches.patients_of(self.validation)):
            raise MammoscopeError("a patient is in both the training and the validation split")
        unstated = np.isin(stated["label"], LESIONS) & (stated["kind"] == "")
        self.assumed_kinds = set() if settings.kind else set(self.table["kind"][training][unstated])
        self.look = self._look()
        self.epoch = [Item(row) for row in self.training.tolist()]
        if settings.balance:
            truths = tasks.truths(self.table, self.task)
            self.epoch += levelling_copies(self.training.tolist(), truths, settings.seed)

    @property
    def schedule(self) -> Schedule:
        settings = self.settings
        per_epoch = max(_SHORTEST_EPOCH, math.ceil(len(self.epoch) / settings.batch))
        steps = settings.steps or settings.epochs * per_epoch
        epochs = math.ceil(steps / per_epoch)
        return Schedule(
            steps=steps,
            minutes=settings.minutes,
            learning_rate=settings.learning_rate,
            constant_rate=settings.constant_rate,
            averaging=0,
            checks=epochs,
            epochs=epochs,
            patience=settings.patience,
            precision=settings.precision,
            seed=settings.seed,
        )

    @property
    def summary(self) -> list[str]:
        tiling = self.look.tiling
        return [
            f"{self.settings.architecture}, {self.task}: {len(self.training):,} training and"
            f" {len(self.validation):,} validation patches, as {tiling.window_px} px at"
            f" {tiling.mm_per_px:.3g} mm.",
            *(
                f"Lesions of no stated kind are taken as: {kind}. --kind changes that."
                for kind in self.assumed_kinds
            ),
        ]

    @property
    def fingerprint(self) -> str:
        return self.patches.fingerprint(np.concatenate([self.training, self.validation]))

    def _look(self) -> Look:
        """The window shows as much tissue as the median training patch."""
        stored_px = self.patches.size_px
        size_px = self.settings.size_px or int(np.clip(stored_px // 4 * 4, *_USUAL_PX))
        window_mm = float(np.median(self.table["spacing_mm"][self.training])) * stored_px
        mm_per_px = float(np.clip(round(window_mm / size_px, 5), 0.04, 2))
        stride_px = size_px // (2 if window_mm <= _SMALL_WINDOW_MM else 4)
        kinds = tuple(dict.fromkeys(each.kind for each in self.classes if each.kind))
        tiling = Tiling(mm_per_px, size_px, stride_px, size_px)
        return Look(kinds, tiling, "clahe" if self.settings.clahe else "grey")
