"""Each conversion of pretrained weights must still recognise a cat."""

import itertools

import cv2
import keras
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from cad_core.errors import MammoscopeError
from cad_core.learning import imagenet
from cad_core.learning.classifiers.bases import BASES, build_base, load_base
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


def features_of(name, weights):
    base, colours = build_base(name, 224), BASES[name]
    load_base(base, weights)
    return np.array(base(((PHOTO - colours.mean) / colours.spread)[None].astype("f4")))[0]


@pytest.mark.parametrize(("name", "head"), [("resnet50", "fc"), ("inception-resnet-v2", "classif")])
def test_keras_bases(name, head):
    weights = weights_of(BASES[name].repository)
    pooled = features_of(name, weights).mean((0, 1))
    assert np.argmax(weights[f"{head}.weight"] @ pooled + weights[f"{head}.bias"]) in CATS


def test_vgg16():
    weights = weights_of(BASES["vgg16"].repository)
    x = features_of("vgg16", weights).transpose(2, 0, 1).ravel()
    for name in ("pre_logits.fc1", "pre_logits.fc2", "head.fc"):
        x = weights[f"{name}.weight"].reshape(-1, len(x)) @ x.clip(0) + weights[f"{name}.bias"]
    assert np.argmax(x) in CATS


def timm_xception():
    """The names and shapes of timm's legacy Xception. Each tensor holds its own number."""
    shapes = {"conv1.weight": (32, 3, 3, 3), "conv2.weight": (64, 32, 3, 3)}

    def norm(name, width):
        for part in ("weight", "bias", "running_mean", "running_var"):
            shapes[f"{name}.{part}"] = (width,)

    def separable(name, its_norm, before, after):
        shapes[f"{name}.conv1.weight"] = before, 1, 3, 3
        shapes[f"{name}.pointwise.weight"] = after, before, 1, 1
        norm(its_norm, after)

    norm("bn1", 32)
    norm("bn2", 64)
    entry = [(64, 128, 128), (128, 256, 256), (256, 728, 728)]
    for number, widths in enumerate([*entry, *[(728,) * 4] * 8, (728, 728, 1024)], 1):
        places = (0, 3) if number == 1 else (1, 4, 7)
        for at, pair in zip(places, itertools.pairwise(widths), strict=False):
            separable(f"block{number}.rep.{at}", f"block{number}.rep.{at + 1}", *pair)
        if widths[0] != widths[-1]:
            shapes[f"block{number}.skip.weight"] = widths[-1], widths[0], 1, 1
            norm(f"block{number}.skipbn", widths[-1])
    separable("conv3", "bn3", 1024, 1536)
    separable("conv4", "bn4", 1536, 2048)
    return {name: np.full(shape, n, "f2") for n, (name, shape) in enumerate(shapes.items(), 2)}


def test_xception_from_a_made_up_file_in_a_folder(tmp_path):
    made = timm_xception()
    save_file(made, tmp_path / "legacy_xception.tf_in1k.safetensors")
    base = build_base("xception", 100)
    load_base(base, imagenet.download(BASES["xception"].repository, str(tmp_path)))
    loaded = sorted(each.flat[0] for each in base.get_weights())
    assert loaded == [each.flat[0] for each in made.values()]
    kernel = base.get_layer("block6_sepconv3").pointwise_kernel
    assert np.max(kernel) == made["block5.rep.7.pointwise.weight"].max()
