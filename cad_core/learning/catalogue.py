"""What can be trained: architectures, tasks, settings and named presets. Needs no TensorFlow."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Kind

Task = Literal["binary", "three-class", "five-class"]
Augmentation = Literal["even", "first-paper", "second-paper", "none"]
Precision = Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"]
Count = Annotated[int, Meta(ge=1, le=10**7)]

TASKS: dict[Task, str] = {
    "binary": "normal or abnormal",
    "three-class": "normal, benign or malignant",
    "five-class": "normal, or a benign or malignant calcification or mass",
}


class Architecture(NamedTuple):
    title: str
    pretrained: tuple[str, ...] = ()
    """The parts that start from ImageNet weights."""
    is_detector: bool = False
    """It learns from whole mammograms. The others learn from patches."""


ARCHITECTURES = {
    "custom-cnn": Architecture("Custom CNN"),
    "vgg16": Architecture("VGG16", ("vgg16",)),
    "resnet50": Architecture("ResNet50", ("resnet50",)),
    "resnet-vit": Architecture("ResNet50 + ViT-B/16", ("resnet50", "vit")),
    "scratch-cnn": Architecture("Separable CNN"),
    "inception-resnet-v2": Architecture("InceptionResNetV2", ("inception-resnet-v2",)),
    "xception": Architecture("Xception", ("xception",)),
    "triple-cnn": Architecture("Triple CNN", ("inception-resnet-v2", "xception")),
    "hybrid": Architecture("The bundled hybrid's design", ("resnet50", "vit"), is_detector=True),
    "triple": Architecture(
        "The bundled triple's design", ("inception-resnet-v2", "xception"), is_detector=True
    ),
}
BRANCHES = ("scratch-cnn", "inception-resnet-v2", "xception")
"""Of the triple CNN."""
PRETRAINED = sorted({part for each in ARCHITECTURES.values() for part in each.pretrained})
DEFAULT_CLASSIFIER, DEFAULT_DETECTOR = "resnet50", "hybrid"
DETECTOR_STEPS = 6000


class Shape(Struct, frozen=True, omit_defaults=True):
    """The sizes that the papers vary, each in the order of the layers."""

    units: tuple[Count, ...]
    dropouts: tuple[Annotated[float, Meta(ge=0, lt=1)], ...] = ()
    filters: tuple[Count, ...] = ()
    pools: tuple[Count, ...] = ()


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    architecture: str
    task: Task | None = None
    """None is the finest that the data allows."""
    kind: Kind | None = None
    """Of the lesions for which the data gives none."""
    size_px: Annotated[int, Meta(ge=84, le=1024, multiple_of=4)] | None = None
    """Patches are resampled to this. None is their own size, up to 128."""
    shapes: dict[str, Shape] = {}
    """By architecture."""
    encoder_blocks: Annotated[int, Meta(ge=0, le=12)] = 12
    trainable_from: str | None = None
    """The first layer of a pretrained base that learns. None is all of it."""
    from_scratch: tuple[str, ...] = ()
    """The parts that do without their ImageNet weights."""
    augmentation: Augmentation = "even"
    balance: bool = True
    clahe: bool = False
    l2: Annotated[float, Meta(ge=0, le=1)] = 0.0
    batch: Annotated[int, Meta(ge=2, le=4096)] = 32
    epochs: Count = 20
    steps: Count | None = None
    """If set, in place of whole epochs."""
    minutes: Annotated[float, Meta(gt=0)] | None = None
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 2e-4
    constant_rate: bool = False
    patience: Count | None = 10
    precision: Precision = "auto"
    seed: Annotated[int, Meta(ge=0, le=2**31)] = 0

    def __post_init__(self) -> None:
        if self.architecture not in ARCHITECTURES:
            raise ValueError(f"there is no architecture {self.architecture!r}")


_COLUMNS: tuple[tuple[Task, bool], ...] = (
    ("binary", False),
    ("binary", True),
    ("five-class", False),
    ("five-class", True),
)
"""Of the second paper's tables 1 to 3: the task, and whether it is augmented."""
_TABLES = {
    "scratch-cnn": (
        Shape((16,), (0.08, 0.19, 0.22, 0.39), (128, 64, 32, 32, 128, 16), (2, 3, 4)),
        Shape((64,), (0.18, 0.19, 0.26, 0.07), (128, 128, 32, 64, 64, 64), (2, 3, 4)),
        Shape((32,), (0.16, 0.43, 0.07, 0.49), (64, 128, 64, 64, 32, 32), (2, 3, 4)),
        Shape((32,), (0.42, 0.36, 0.12, 0.39), (64, 32, 32, 128, 32, 32), (3, 3, 2)),
    ),
    "inception-resnet-v2": (
        Shape((16, 32), (0.25, 0.43, 0.31)),
        Shape((128, 1024), (0.26, 0.01, 0.17)),
        Shape((1024, 256), (0.38, 0.11, 0.42)),
        Shape((64, 16), (0.28, 0.41, 0.25)),
    ),
    "xception": (
        Shape((16, 256), (0.28, 0.28, 0.23)),
        Shape((32, 512), (0.05, 0.25, 0.35)),
        Shape((16, 512), (0.34, 0.03, 0.4)),
        Shape((16, 512), (0.29, 0.45, 0.28)),
    ),
}
_LAYER_143, _LAYER_123 = "conv5_block1_1_conv", "conv4_block5_1_conv"
_FIRST_PAPER = {
    "custom-cnn": (None, None, (256, 400)),
    "vgg16": ("block5_conv3", "block5_conv3", (256, 400)),
    "resnet50": (_LAYER_143, _LAYER_123, (256, 400, 512)),
    "resnet-vit": (_LAYER_143, _LAYER_123, (512,)),
}
"""The first trainable layer in tasks A and B, and the patch sizes of task B."""


def defaults(architecture: str) -> Settings:
    """Settings that give a usable pack from a small data set in minutes."""
    settings = Settings(architecture=architecture)
    if architecture == "triple":
        return replace(settings, steps=3100, learning_rate=1.2e-4, patience=None)
    if architecture == "hybrid":
        return replace(settings, encoder_blocks=2, learning_rate=1.5e-4, patience=None)
    settings = replace(settings, minutes=8.0)
    if not ARCHITECTURES[architecture].pretrained:
        settings = replace(settings, learning_rate=2e-3)
    if architecture in _FIRST_PAPER:
        first, shapes = _FIRST_PAPER[architecture][0], {architecture: Shape((512, 512))}
        return replace(settings, trainable_from=first, shapes=shapes)
    shapes = _column(architecture, 1)
    if own := shapes.get("scratch-cnn"):
        # The last column's sizes are the cheapest, but its dropout is too high for a short run.
        shapes["scratch-cnn"] = replace(_TABLES["scratch-cnn"][3], dropouts=own.dropouts)
    return replace(settings, shapes=shapes, size_px=100)


def check_shapes(settings: Settings) -> None:
    """The first paper's heads may have any number of blocks; the second's layers are fixed."""

    def lengths(shape: Shape) -> list[int]:
        return [len(part) for part in astuple(shape)]

    for name, usual in defaults(settings.architecture).shapes.items():
        own = settings.shapes.get(name)
        if own is None or (name in BRANCHES and lengths(own) != lengths(usual)):
            raise MammoscopeError(f"the settings need a shape for {name}, such as {usual}")


def _column(architecture: str, number: int) -> dict[str, Shape]:
    names = BRANCHES if architecture == "triple-cnn" else (architecture,)
    return {name: _TABLES[name][number] for name in names}


def _presets() -> Iterator[tuple[str, Settings]]:
    for name, (from_a, from_b, sizes) in _FIRST_PAPER.items():
        binary = Settings(
            architecture=name,
            task="binary",
            size_px=256,
            shapes={name: Shape((4090,) * 3 if name == "resnet-vit" else (512, 512))},
            trainable_from=from_a,
            augmentation="first-paper",
            balance=False,
            epochs=25,
            learning_rate=1e-4,
            constant_rate=True,
            patience=None,
        )
        yield f"{name}/binary", binary
        shapes = binary.shapes if name == "custom-cnn" else {name: Shape((4090,) * 3)}
        three = replace(binary, task="three-class", shapes=shapes, trainable_from=from_b)
        for size in sizes:
            sized = replace(three, balance=True) if size == 256 else replace(three, epochs=120)
            yield f"{name}/three-class-{size}", replace(sized, size_px=size)
    for name in (*BRANCHES, "triple-cnn"):
        for number, (task, is_augmented) in enumerate(_COLUMNS):
            settings = Settings(
                architecture=name,
                task=task,
                size_px=100,
                shapes=_column(name, number),
                augmentation="second-paper",
                balance=is_augmented,
                epochs=50,
                learning_rate=1e-3 if name == "scratch-cnn" else 1e-4,
                constant_rate=True,
                patience=5,
            )
            yield f"{name}/{task}{'-augmented' * is_augmented}", settings


PRESETS = dict(_presets())
"""The papers' own settings."""
