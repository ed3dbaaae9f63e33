"""The papers' parameter counts, and what each preset trains."""

import functools

import numpy as np
import pytest
from msgspec.structs import replace

from cad_core.learning.catalogue import PRESETS, Shape
from cad_core.learning.classifiers import bases, pretraining
from cad_core.learning.classifiers.architectures import build


@pytest.fixture(scope="module", autouse=True)
def _each_base_built_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bases, "build_base", functools.cache(bases.build_base))
        yield


def count(weights):
    return sum(int(np.prod(each.shape)) for each in weights)


@pytest.mark.parametrize(
    ("preset", "classes", "total", "fixed"),
    [
        ("custom-cnn/binary", 2, 3_409_218, 4_928),
        ("scratch-cnn/binary", 5, 26_736, 832),  # The paper counted it with five outputs.
        ("scratch-cnn/binary-augmented", 2, 102_461, 1_088),
        ("scratch-cnn/five-class", 5, 44_928, 832),
        ("scratch-cnn/five-class-augmented", 5, 42_144, 704),
        ("inception-resnet-v2/binary", 2, 54_368_274, 63_712),
        ("inception-resnet-v2/binary-augmented", 2, 54_678_370, 65_920),
        ("inception-resnet-v2/five-class", 5, 56_185_573, 66_176),
        ("inception-resnet-v2/five-class-augmented", 5, 54_442_693, 63_776),
        ("xception/binary", 2, 21_236_090, 91_936),
        ("xception/binary-augmented", 2, 21_545_162, 92_480),
        ("xception/five-class", 5, 21_243_517, 92_448),
        ("xception/five-class-augmented", 5, 21_243_517, 92_448),
    ],
)
def test_published_parameter_counts(preset, classes, total, fixed):
    model = build(PRESETS[preset], PRESETS[preset].size_px, classes)
    assert (count(model.weights), count(model.non_trainable_weights)) == (total, fixed)


def test_an_untrained_classifier_gives_even_chances():
    model = build(PRESETS["scratch-cnn/five-class"], 100, 5)
    patches = np.random.default_rng(0).random((4, 100, 100, 1), "f4")
    assert np.array(model(patches, training=True)) == pytest.approx(np.full((4, 5), 0.2))


def test_the_triple_joins_its_branches_and_gives_their_opinions():
    model = build(PRESETS["triple-cnn/five-class-augmented"], 100, 5)
    assert count(model.weights) == 42_144 + 54_442_693 + 21_243_517 + 15 * 5 + 5
    assert model.output_shape == (None, 4 * 5)


def test_the_hybrid_has_twelve_blocks_of_vit_b16():
    settings = PRESETS["resnet-vit/three-class-512"]
    model = build(replace(settings, encoder_blocks=1, shapes={"resnet-vit": Shape((8,))}), 96, 3)
    (block,) = (layer for layer in model.layers if layer.name.startswith("encoder"))
    assert settings.encoder_blocks * count(block.weights) == 85_054_464
    assert np.sum(model(np.zeros((2, 96, 96, 1), "f4"))) == pytest.approx(2)


def test_the_papers_layer_numbers(monkeypatch):
    monkeypatch.setattr(pretraining, "load_base", lambda base, weights: None)
    model = build(PRESETS["vgg16/binary"], 96, 2)
    pretraining.load(model, {"vgg16": {}}, PRESETS["vgg16/binary"].trainable_from)
    assert [each.trainable for each in model.get_layer("vgg16").layers].index(True) == 17
    resnet = bases.build_base("resnet50", 96)
    names = [each.name for each in resnet.layers if not each.name.startswith("zero_padding")]
    firsts = (PRESETS[f"resnet50/{task}"].trainable_from for task in ("binary", "three-class-256"))
    assert (count(resnet.weights), [*map(names.index, firsts)]) == (23_587_712, [143, 123])
