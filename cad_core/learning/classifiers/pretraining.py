"""Starting a classifier from ImageNet weights."""

import math

import cv2
import keras
import numpy as np

from cad_core.errors import MammoscopeError
from cad_core.learning import imagenet
from cad_core.learning.catalogue import ARCHITECTURES, Settings
from cad_core.learning.classifiers.bases import BASES, load_base
from cad_core.learning.status import MissingWeights, Wanted


def fetch(settings: Settings, folder: str | None) -> dict[str, imagenet.Weights]:
    """By part. Apart from loading, so that missing weights are found before a model is built."""
    parts = ARCHITECTURES[settings.architecture].pretrained
    return {part: _fetch(part, folder) for part in parts if part not in settings.from_scratch}


def _fetch(part: str, folder: str | None) -> imagenet.Weights:
    repository = BASES[part].repository if part in BASES else imagenet.VIT_B16
    try:
        return imagenet.download(repository, folder)
    except MammoscopeError as error:
        raise MissingWeights(str(error), Wanted(part, repository)) from error


def load(model: keras.Model, fetched: dict[str, imagenet.Weights], first: str | None) -> None:
    """Freezes the layers before `first`, but never any that have only random weights."""
    for part, weights in fetched.items():
        if part not in BASES:
            _load_vit(model, weights)
            continue
        load_base(base := model.get_layer(part), weights)
        names = [layer.name for layer in base.layers]
        if first and first not in names:
            raise MammoscopeError(f"{part} has no layer {first!r}")
        for layer in base.layers[: names.index(first) if first else 0]:
            layer.trainable = False


def _load_vit(model: keras.Model, weights: imagenet.Weights) -> None:
    imagenet.load_encoder(model, weights)
    tokens, positions = model.get_layer("tokens"), weights["vit.embeddings.position_embeddings"][0]
    old, new = math.isqrt(len(positions)), math.isqrt(tokens.count)
    planes = positions[1:].T.reshape(-1, old, old)
    grid = np.array([cv2.resize(plane, (new, new)).ravel() for plane in planes]).T
    tokens.set_weights(
        [weights["vit.embeddings.cls_token"], np.vstack([positions[:1], grid])[None]]
    )
    norm = [weights["vit.layernorm.weight"], weights["vit.layernorm.bias"]]
    model.get_layer("vit_norm").set_weights(norm)
