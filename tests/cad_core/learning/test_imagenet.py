"""Each conversion of pretrained weights must still recognise a cat."""

import cv2
import keras
import numpy as np
import pytest
import skimage.data

from cad_core.errors import MammoscopeError
from cad_core.learning import imagenet
from cad_core.learning.detectors.hybrid import resnet
from cad_core.learning.layers import EncoderBlock

CATS = range(281, 286)
PHOTO = (
    cv2.resize(skimage.data.chelsea()[:, 75:375], (224, 224), interpolation=cv2.INTER_AREA) / 255
)


def weights_of(repository):
    try:
        return imagenet.download(repository)
    except MammoscopeError as error:
        pytest.skip(str(error))


def test_resnet50():
    weights, image = weights_of(imagenet.RESNET50), keras.Input((224, 224, 3))
    model = keras.Model(image, resnet(image, (3, 4, 6, 3)))
    imagenet.load_resnet(model, weights)
    features = np.array(model(((PHOTO - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))[None]))
    assert np.argmax(weights["fc.weight"] @ features.mean((0, 1, 2)) + weights["fc.bias"]) in CATS


def test_vit_encoder():
    weights = weights_of(imagenet.VIT_B16)
    model = keras.Sequential(
        [keras.Input((1, 197, 768)), *(EncoderBlock(12, None) for _ in range(12))]
    )
    imagenet.load_encoder(model, weights)
    patches = (2 * PHOTO - 1).reshape(14, 16, 14, 16, 3).transpose(0, 2, 4, 1, 3).reshape(196, -1)
    embed = "vit.embeddings.patch_embeddings.projection"
    tokens = patches @ weights[f"{embed}.weight"].reshape(768, -1).T + weights[f"{embed}.bias"]
    tokens = np.vstack([weights["vit.embeddings.cls_token"][0], tokens])
    summary = np.array(model((tokens + weights["vit.embeddings.position_embeddings"])[None]))[
        0, 0, 0
    ]
    summary = (summary - summary.mean()) / summary.std()
    summary = summary * weights["vit.layernorm.weight"] + weights["vit.layernorm.bias"]
    assert np.argmax(weights["classifier.weight"] @ summary + weights["classifier.bias"]) in CATS
