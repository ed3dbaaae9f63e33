"""How each branch of the triple CNN is trained: on masses and calcifications at once."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import keras
import numpy as np
from keras import layers, ops

from cad_core.curation.cases import Case
from cad_core.curation.crops import Crop, View
from cad_core.inference.manifest import Look, ScoreClass, Tiling
from cad_core.learning.classifiers.bases import build_base, load_base
from cad_core.learning.detectors import triple
from cad_core.learning.detectors.calcification_windows import CalcificationSampler
from cad_core.learning.detectors.calcifications import CalcificationLessons
from cad_core.learning.detectors.mass_windows import WindowSampler
from cad_core.learning.detectors.masses import MassLessons
from cad_core.learning.detectors.objective import FineTuner, two_kind_loss
from cad_core.learning.detectors.targets import NORMAL
from cad_core.learning.detectors.triple import CELL_PX, STEP_PX
from cad_core.learning.imagenet import Weights
from cad_core.learning.layers import Tensor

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
LESION_SHARE = 0.6
_WIDE_FROM = 0.9
_OTHER_KIND_WEIGHT = 0.1


@dataclass(frozen=True)
class Material:
    """All that the triple learns from and is calibrated on."""

    cases: list[Case]
    validation: list[Case]
    crops: list[Crop]
    views: list[View]


@dataclass(frozen=True)
class Branch:
    name: str
    base: str | None
    build: Callable[[Weights | None], keras.Model]
    """From its base's ImageNet weights, if they are given."""
    share: float
    """Of the run's steps and time."""
    scratch_pace: float
    """Without those weights, its learning rate is this many times the run's."""


def _base(name: str, weights: Weights | None) -> keras.Model:
    base = build_base(name, WINDOWS[1])
    if weights:
        load_base(base, weights)
    return base


def _inception_resnet(weights: Weights | None) -> keras.Model:
    model = triple.inception_resnet(_base("inception-resnet-v2", weights))
    names = [layer.name for layer in model.layers]
    # The stem's filters suit any picture, and the last stage has half the weights to overfit with.
    for layer in model.layers[: names.index("mixed_5b")] + model.layers[names.index("mixed_7a") :]:
        layer.trainable = layer.name.startswith("head")
    return model


def _xception(weights: Weights | None) -> keras.Model:
    base = _base("xception", weights)
    for block in (
        () if weights else range(5, 13)
    ):  # Near the identity, the middle flow learns sooner.
        gamma = base.get_layer(f"block{block}_sepconv3_bn").gamma
        gamma.assign(0.1 * gamma)
    return triple.xception(base)


BRANCHES = (
    Branch("scratch CNN", None, lambda _: triple.scratch_cnn(), 0.22, 12.5),
    Branch("InceptionResNetV2", "inception-resnet-v2", _inception_resnet, 0.6, 1),
    Branch("Xception", "xception", _xception, 0.18, 4),
)


class BranchCourse:
    def __init__(self, model: keras.Model, material: Material) -> None:
        self.model = model
        model.compile(FineTuner(global_clipnorm=5.0), two_kind_loss, jit_compile=False)
        chances = layers.Lambda(_chances, dtype="float32")(model.output)
        scorer = keras.Model(model.input, chances)
        scorer.compile(jit_compile=False)
        teaching = CLASSES, scorer.predict_on_batch, LESION_SHARE
        self._lessons = (
            MassLessons(material.cases, material.validation, MASS_LOOK, *teaching),
            CalcificationLessons(material.crops, material.views, CALCIFICATION_LOOK, *teaching),
        )

    def batch(self, rng: np.random.Generator, done: float) -> tuple[np.ndarray, np.ndarray]:
        for lessons in self._lessons:
            lessons.mine(rng, done)
        samplers = self._lessons[0].sampler, self._lessons[1].sampler
        return both_kinds(samplers, rng, *(WIDE_WINDOWS if done >= _WIDE_FROM else WINDOWS))

    def check(self) -> dict[str, float]:
        return dict(itertools.chain(*(lessons.check().items() for lessons in self._lessons)))


def _chances(logits: Tensor) -> Tensor:
    return triple.five_classes(ops.take(logits, triple.SCORED, -1))


def both_kinds(
    samplers: tuple[WindowSampler, CalcificationSampler],
    rng: np.random.Generator,
    count: int,
    size_px: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Windows of each look, in which the other look's kind of lesion is never to be seen."""
    windows, targets = [], []
    for kind, (pixels, own) in enumerate(each.batch(rng, count, size_px) for each in samplers):
        other = np.zeros_like(own)
        other[..., NORMAL] = _OTHER_KIND_WEIGHT
        windows.append(pixels)
        targets.append(np.concatenate((other, own) if kind else (own, other), -1))
    return np.concatenate(windows), np.concatenate(targets)
