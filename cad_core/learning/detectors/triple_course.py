"""How each branch of the triple CNN is trained: on masses and calcifications at once."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from keras import layers

from cad_core.curation.cases import read_cases
from cad_core.curation.crops import read_crops, read_views
from cad_core.inference.manifest import Look, ScoreClass, Tiling
from cad_core.learning.detectors import triple
from cad_core.learning.detectors.calcifications import CalcificationLessons
from cad_core.learning.detectors.masses import MassLessons
from cad_core.learning.detectors.objective import FineTuner, two_kind_loss
from cad_core.learning.detectors.targets import NORMAL
from cad_core.learning.detectors.triple import CELL_PX, STEP_PX

CLASSES = (
    ScoreClass("normal"),
    ScoreClass("benign calcification", "calcification"),
    ScoreClass("benign mass", "mass"),
    ScoreClass("malignant calcification", "calcification", malignant=True),
    ScoreClass("malignant mass", "mass", malignant=True),
)
MASS_LOOK = Look(("mass",), Tiling(0.3, 1024, 896, CELL_PX, STEP_PX))
CALCIFICATION_LOOK = Look(
    ("calcification",), Tiling(0.1, 512, 448, CELL_PX, STEP_PX, skin_mm=1.5), "fine detail"
)
WINDOWS, WIDE_WINDOWS = (14, 160), (7, 256)
"""The count and size of a step's windows of each kind. The last steps take the wide ones."""
_WIDE_FROM = 0.8
_OTHER_KIND_WEIGHT = 0.1


def _inception_resnet(pretrained: bool) -> keras.Model:
    import irv2
    model = triple.inception_resnet(irv2.base(pretrained))
    names = [layer.name for layer in model.layers]
    # The stem's filters suit any picture, and the last stage has half the weights to overfit with.
    for layer in model.layers[: names.index("mixed_5b")] + model.layers[names.index("mixed_7a") :]:
        layer.trainable = layer.name.startswith("head")
    return model


def _xception(pretrained: bool) -> keras.Model:
    base = keras.applications.Xception(False, None, input_shape=(None, None, 1))
    for block in range(5, 13):  # the middle flow starts near the identity, so it learns sooner
        gamma = base.get_layer(f"block{block}_sepconv3_bn").gamma
        gamma.assign(0.1 * gamma)
    return triple.xception(base)


@dataclass(frozen=True)
class Branch:
    name: str
    build: Callable[[bool], keras.Model]
    """Takes whether to load ImageNet weights, which a model about to be restored can do without."""
    learning_rate: float
    time_share: float


BRANCHES = (
    Branch("scratch CNN", lambda _: triple.scratch_cnn(), 1.5e-3, 0.1),
    Branch("InceptionResNetV2", _inception_resnet, 1.2e-4, 0.6),
    Branch("Xception", _xception, 5e-4, 0.3),
)


class BranchCourse:
    def __init__(self, model: keras.Model, data: Path) -> None:
        self.model = model
        model.compile(FineTuner(global_clipnorm=5.0), two_kind_loss, jit_compile=False)
        chances = layers.Lambda(triple.five_classes, dtype="float32")(model.output)
        scorer = keras.Model(model.input, chances)
        scorer.compile(jit_compile=False)
        cases = (read_cases(data, split) for split in ("train", "validation"))
        self._lessons = (
            MassLessons(*cases, MASS_LOOK, CLASSES, scorer.predict_on_batch),
            CalcificationLessons(
                read_crops(data),
                read_views(data),
                CALCIFICATION_LOOK,
                CLASSES,
                scorer.predict_on_batch,
            ),
        )

    def batch(self, rng: np.random.Generator, done: float) -> tuple[np.ndarray, np.ndarray]:
        windows, targets = [], []
        for kind, lessons in enumerate(self._lessons):
            lessons.mine(rng, done)
            pixels, own = lessons.sampler.batch(rng, *(WINDOWS, WIDE_WINDOWS)[done >= _WIDE_FROM])
            other = np.zeros_like(own)
            other[..., NORMAL] = _OTHER_KIND_WEIGHT
            windows.append(pixels)
            targets.append(np.concatenate((other, own) if kind else (own, other), -1))
        return np.concatenate(windows), np.concatenate(targets)

    def check(self) -> dict[str, float]:
        return dict(itertools.chain(*(lessons.check().items() for lessons in self._lessons)))
