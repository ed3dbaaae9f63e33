"""Keras's four pretrained bases, and how timm's ImageNet weights map onto their layers."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import applications, layers

from cad_core.errors import MammoscopeError
from cad_core.learning import imagenet

Names = Iterator[tuple[layers.Layer, str]]
"""Layers, each with the prefix of its weights in timm's file."""


def _resnet50(**options: Any) -> keras.Model:
    """Keras strides in a stage's first 1x1 convolution; these weights need it in the 3x3."""

    def restrided(layer: layers.Layer) -> layers.Layer:
        config = layer.get_config()
        if found := re.fullmatch(r"conv[345]_block1_([12])_conv", layer.name):
            config |= {"strides": int(found[1]), "padding": "valid"}
        return type(layer).from_config(config)

    def call(layer: layers.Layer, x: Any, **arguments: Any) -> Any:
        if re.fullmatch(r"conv[345]_block1_2_conv", layer.name):
            x = layers.ZeroPadding2D(1)(x)
        return layer(x, **arguments)

    base = applications.ResNet50(**options)
    return keras.models.clone_model(base, clone_function=restrided, call_function=call)


def _vgg16_names(base: keras.Model) -> Names:
    numbers = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    convolutions = (layer for layer in base.layers if layer.weights)
    return zip(convolutions, (f"features.{number}" for number in numbers), strict=True)


def _resnet50_names(base: keras.Model) -> Names:
    yield base.get_layer("conv1_conv"), "conv1"
    yield base.get_layer("conv1_bn"), "bn1"
    for layer in base.layers:
        if found := re.fullmatch(r"conv(\d)_block(\d)_(\d)_(conv|bn)", layer.name):
            stage, block, step, form = found.groups()
            part = f"downsample.{int(form == 'bn')}" if step == "0" else form + step
            yield layer, f"layer{int(stage) - 1}.{int(block) - 1}.{part}"


def _inception_names(base: keras.Model) -> Names:
    def branches(block: str, *depths: int) -> list[str]:
        return [
            f"{block}.branch{branch}" + (f".{step}" if depth > 1 else "")
            for branch, depth in enumerate(depths)
            for step in range(depth)
        ]

    blocks = {
        "block35": [f"repeat.{number}" for number in range(10)],
        "block17": [f"repeat_1.{number}" for number in range(20)],
        "block8": [*(f"repeat_2.{number}" for number in range(9)), "block8"],
    }
    units = [
        *(f"conv2d_{name}" for name in ("1a", "2a", "2b", "3b", "4a")),
        *branches("mixed_5b", 1, 2, 3),
        "mixed_5b.branch3.1",
        *(unit for block in blocks["block35"] for unit in branches(block, 1, 2, 3)),
        *branches("mixed_6a", 1, 3),
        *(unit for block in blocks["block17"] for unit in branches(block, 1, 3)),
        *branches("mixed_7a", 2, 2, 3),
        *(unit for block in blocks["block8"] for unit in branches(block, 1, 3)),
    ]
    yield from zip(_unnamed(base, "conv2d"), (f"{u}.conv" for u in units), strict=True)
    yield from zip(_unnamed(base, "batch_normalization"), (f"{u}.bn" for u in units), strict=True)
    for kind, names in blocks.items():
        for number, name in enumerate(names, 1):
            yield base.get_layer(f"{kind}_{number}_conv"), f"{name}.conv2d"
    yield base.get_layer("conv_7b"), "conv2d_7b.conv"
    yield base.get_layer("conv_7b_bn"), "conv2d_7b.bn"


def _xception_names(base: keras.Model) -> Names:
    for layer in base.layers:
        if found := re.fullmatch(r"block(\d+)_(?:sep)?conv(\d)(_bn)?", layer.name):
            block, step, is_norm = int(found[1]), int(found[2]), bool(found[3])
            if block in (1, 14):
                yield layer, f"{'bn' if is_norm else 'conv'}{step + 2 * (block == 14)}"
            else:  # Each step is a ReLU, a convolution and a norm; the first of all has no ReLU.
                yield layer, f"block{block - 1}.rep.{3 * step - 2 + is_norm - (block == 2)}"
    for stem, part in (("conv2d", "skip"), ("batch_normalization", "skipbn")):
        yield from zip(
            _unnamed(base, stem), (f"block{n}.{part}" for n in (1, 2, 3, 12)), strict=True
        )


def _unnamed(base: keras.Model, stem: str) -> list[layers.Layer]:
    """Those that Keras numbered itself, in the order that they were made."""
    found = (layer for layer in base.layers if re.fullmatch(rf"{stem}(_\d+)?", layer.name))
    return sorted(found, key=lambda layer: int(layer.name[len(stem) + 1 :] or 0))


class Base(NamedTuple):
    build: Callable[..., keras.Model]
    repository: str
    names: Callable[[keras.Model], Names]
    mean: tuple[float, ...] = (0.5, 0.5, 0.5)
    """Of the colours, from 0 to 1, that the weights were trained on."""
    spread: tuple[float, ...] = (0.5, 0.5, 0.5)


_TORCHVISION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BASES = {
    "vgg16": Base(applications.VGG16, "timm/vgg16.tv_in1k", _vgg16_names, *_TORCHVISION),
    "resnet50": Base(_resnet50, imagenet.RESNET50, _resnet50_names, *_TORCHVISION),
    "inception-resnet-v2": Base(
        applications.InceptionResNetV2, "timm/inception_resnet_v2.tf_in1k", _inception_names
    ),
    "xception": Base(applications.Xception, "timm/legacy_xception.tf_in1k", _xception_names),
}


def build_base(name: str, size_px: int) -> keras.Model:
    base = BASES[name].build(include_top=False, weights=None, input_shape=(size_px, size_px, 3))
    base.name = name
    return base


def load_base(base: keras.Model, weights: imagenet.Weights) -> None:
    try:
        for layer, prefix in BASES[base.name].names(base):
            layer.set_weights(_converted(layer, prefix, weights))
    except (KeyError, ValueError) as error:
        raise MammoscopeError(f"these are not timm's weights for {base.name}: {error}") from error


def _converted(layer: layers.Layer, prefix: str, weights: imagenet.Weights) -> list[np.ndarray]:
    if isinstance(layer, layers.BatchNormalization):
        parts = ("weight", "bias", "running_mean", "running_var")[not layer.scale :]
        return [weights[f"{prefix}.{part}"] for part in parts]
    if isinstance(layer, layers.SeparableConv2D):
        return [
            weights[f"{prefix}.conv1.weight"].transpose(2, 3, 0, 1),
            weights[f"{prefix}.pointwise.weight"].transpose(2, 3, 1, 0),
        ]
    kernel = weights[f"{prefix}.weight"].transpose(2, 3, 1, 0)
    bias = weights.get(f"{prefix}.bias", np.zeros(layer.filters))
    return [kernel, bias] if layer.use_bias else [kernel]
