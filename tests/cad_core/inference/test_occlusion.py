import numpy as np
import pytest
from msgspec.structs import replace

from cad_core.errors import Cancelled, MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import load
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Tiling
from cad_core.inference.occlusion import BUDGET_PX, explain
from cad_core.inference.pack import Pack
from cad_core.inference.runner import Runner
from cad_core.patches.mask import find_breast
from tests.support.packs import SPECKS_AT, write_calcified, write_pack

MASS_PX = 300, 684
PATCH = Box(256, 1024, 256, 256)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    mammogram = load(read_header(write_calcified(tmp_path_factory.mktemp("image") / "a")))
    return mammogram, find_breast(mammogram.grey)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return Runner(Pack.read(write_pack(tmp_path_factory.mktemp("packs") / "a")), "cpu")


def sweep_of(runner):
    return Sweep(runner.pack, runner.pack.manifest.looks[-1])


def weightiest_px(explanation):
    falls, extent = explanation.lesion.falls, explanation.extent_px
    row, column = np.argwhere(falls > 0.8 * falls.max()).mean(0) / len(falls)
    return extent.x + column * extent.width, extent.y + row * extent.height


def test_the_hybrids_score_rests_on_the_mass(image, runner):
    explanation = explain(*image, runner, sweep_of(runner), "mass", Box(200, 600, 256, 256))
    assert weightiest_px(explanation) == pytest.approx(MASS_PX, abs=64)
    assert explanation.lesion.lowest < explanation.lesion.score - 0.1


def test_specks_off_the_patchs_middle_are_found_within_the_budget(image, stand_in):
    pixels = []

    def counting(windows):
        pixels.append(windows.size)
        return stand_in(windows)

    explanation = explain(*image, counting, sweep_of(stand_in), "calcification", PATCH)
    assert weightiest_px(explanation) == pytest.approx(SPECKS_AT, abs=30)
    assert sum(pixels) < 2 * BUDGET_PX


def test_a_plain_patch_classifier_is_explained(image, stand_in):
    def classify(windows):
        assert windows.shape[1:] == (100, 100, 1)
        chance = windows.max((1, 2, 3)).clip(0, 5) / 5
        return np.stack([1 - chance, chance, *[0 * chance] * 3], -1)[:, None, None]

    look = replace(stand_in.pack.manifest.looks[0], tiling=Tiling(0.5, 100, 50, 100))
    box_px = Box(100, 550, 400, 400)
    explanation = explain(*image, classify, Sweep(stand_in.pack, look), "mass", box_px)
    assert weightiest_px(explanation) == pytest.approx(MASS_PX, abs=64)


def test_it_stops_when_cancelled_and_refuses_air(image, stand_in):
    def cancel(done, total):
        if done:
            raise Cancelled

    arguments = *image, stand_in, sweep_of(stand_in), "calcification"
    with pytest.raises(Cancelled):
        explain(*arguments, PATCH, cancel)
    with pytest.raises(MammoscopeError, match="no breast tissue"):
        explain(*arguments, Box(1100, 0, 50, 50))
