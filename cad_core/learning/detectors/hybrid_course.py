"""How the hybrid is trained on whole mammograms, and packed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import msgspec
import numpy as np
from keras import ops
from msgspec.structs import replace

from cad_core.curation.cases import Case
from cad_core.inference.manifest import Look, ScoreClass, Tiling
from cad_core.inference.pack import Pack
from cad_core.learning import imagenet
from cad_core.learning.detectors.hybrid import CELL_PX, TOKEN_PX, HybridShape, hybrid
from cad_core.learning.detectors.mass_windows import TrainingImage, WindowSampler
from cad_core.learning.detectors.masses import MassLessons
from cad_core.learning.detectors.objective import FineTuner, window_loss
from cad_core.learning.detectors.targets import OUTPUTS
from cad_core.learning.evaluation.calibration import calibrate
from cad_core.learning.packing import export_pack
from cad_core.learning.runs import WEIGHTS_FILE, Record

CLASSES = (
    ScoreClass("normal"),
    ScoreClass("benign mass", "mass"),
    ScoreClass("malignant mass", "mass", malignant=True),
)
TURNS = 4
_FROZEN = ("conv1", "layer1.")
_WIDE_FROM = 0.75
_LESION_SHARE = 0.45
_RANGE_IMAGES = 64


class HybridRecipe(msgspec.Struct, frozen=True):
    shape: HybridShape = HybridShape()
    pretrained: bool = True
    mm_per_px: float = 0.25
    windows: tuple[int, int] = (32, 192)
    """The count and size of a step's windows."""
    wide_windows: tuple[int, int] = (16, 320)
    """Those of the last steps, which are more like the whole images that the model will see."""

    @property
    def look(self) -> Look:
        return Look(("mass",), Tiling(self.mm_per_px, 1536, 1280, CELL_PX, TOKEN_PX))


class HybridCourse:
    def __init__(
        self,
        recipe: HybridRecipe,
        cases: Sequence[Case],
        validation: Sequence[Case],
        weights: str | None = None,
    ) -> None:
        self._recipe = recipe
        self.model = model = hybrid(recipe.shape, OUTPUTS)
        if recipe.pretrained:
            imagenet.load_resnet(model, imagenet.download(imagenet.RESNET50, weights))
            if recipe.shape.encoder_blocks:
                imagenet.load_encoder(model, imagenet.download(imagenet.VIT_B16, weights))
            for layer in model.layers:
                layer.trainable = not layer.name.startswith(_FROZEN)
        model.compile(FineTuner(global_clipnorm=5.0), window_loss, jit_compile=False)
        scorer = _with_chances(model).predict_on_batch
        self._masses = MassLessons(cases, validation, recipe.look, CLASSES, scorer, _LESION_SHARE)

    def batch(self, rng: np.random.Generator, done: float) -> tuple[np.ndarray, np.ndarray]:
        self._masses.mine(rng, done)
        count, size_px = self._recipe.wide_windows if done >= _WIDE_FROM else self._recipe.windows
        return self._masses.sampler.batch(rng, count, size_px)

    def check(self) -> dict[str, float]:
        return self._masses.check()


def pack_hybrid(
    recipe: HybridRecipe,
    run: Path,
    cases: Sequence[Case],
    validation: Sequence[Case],
    folder: Path,
    credit: str,
) -> Pack:
    """Exports the run's weights, and calibrates the result on the validation cases."""
    keras.config.set_dtype_policy("float32")
    model = hybrid(recipe.shape, OUTPUTS)
    model.load_weights(run / WEIGHTS_FILE)
    some = cases[:: max(1, len(cases) // _RANGE_IMAGES)]
    sampler = WindowSampler(
        [TrainingImage.prepare(each, recipe.mm_per_px) for each in some], CELL_PX, _LESION_SHARE
    )
    rng = np.random.default_rng(0)
    tiling = replace(recipe.look.tiling, turns=TURNS, coarse_mm_per_px=2 * recipe.mm_per_px)
    runner = export_pack(
        _with_chances(model),
        [sampler.batch(rng, 4, 256)[0] for _ in range(34)],
        folder,
        description=f"ResNet50's first {len(recipe.shape.stage_blocks)} stages into "
        f"{recipe.shape.encoder_blocks} ViT-B/16 encoder blocks; marks masses.",
        classes=CLASSES,
        looks=(replace(recipe.look, tiling=tiling),),
        training={
            "data": credit,
            "images": len(cases),
            "lesions": sum(len(case.lesions) for case in cases),
            "recipe": recipe,
            "run": replace(Record.read(run), losses=[]),
        },
    )
    pack = Pack(folder, calibrate(validation, runner, runner.pack.manifest))
    pack.write_manifest()
    return pack


def _with_chances(model: keras.Model) -> keras.Model:
    """The model with its logits turned into the chances of CLASSES."""

    def chances(logits: Any) -> Any:
        lesion, malignant = ops.sigmoid(logits[..., :1]), ops.sigmoid(logits[..., 1:2])
        return ops.concatenate([1 - lesion, lesion * (1 - malignant), lesion * malignant], -1)

    scorer = keras.Model(model.input, keras.layers.Lambda(chances, dtype="float32")(model.output))
    scorer.compile(jit_compile=False)
    return scorer
