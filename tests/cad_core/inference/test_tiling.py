import cv2
import numpy as np
import pytest

from cad_core.imaging.geometry import ORIENTATIONS, Box
from cad_core.imaging.header import Spacing
from cad_core.inference.findings import find_lesions
from cad_core.inference.manifest import Calibration, Look, ScoreClass, Tiling
from cad_core.inference.preprocess import standardise
from cad_core.inference.scores import score_maps
from cad_core.inference.tiling import score_breast
from cad_core.patches.mask import find_breast
from tests.support.images import MASS_AT, phantom

CLASSES = (ScoreClass("normal"), ScoreClass("malignant mass", "mass", True))
TILINGS = {
    "whole breast": Tiling(0.25, 1536, 1280, 16, 32, turns=8),
    "overlapping windows": Tiling(0.25, 128, 96, 16, 32, turns=2),
    "patch classifier": Tiling(0.3, 40, 10, 40),
}


def brightness_scorer(cell_px):
    def score(windows):
        shrink = 1 / cell_px
        means = np.stack(
            [cv2.resize(w, None, None, shrink, shrink, cv2.INTER_AREA) for w in windows]
        )
        lesion = 1 / (1 + np.exp(-3 * (means - 2.5)))
        return np.stack([1 - lesion, lesion], -1)

    return score


@pytest.mark.parametrize("turn", ORIENTATIONS)
@pytest.mark.parametrize("name", TILINGS)
def test_a_finding_lands_on_its_tissue(name, turn):
    tiling, grey = TILINGS[name], turn.apply(phantom(900, 700)[0]).copy()
    spacing = Spacing(*(0.2, 0.15)[:: -1 if turn.transpose else 1], "test")
    image = standardise(grey, find_breast(grey), spacing, tiling.mm_per_px)
    scored = score_breast(image, brightness_scorer(tiling.cell_px), tiling)
    maps = score_maps(
        *scored, CLASSES, Look(("mass",), tiling), {"mass": Calibration(operating_point=0.1)}
    )
    best, *others = find_lesions(maps, Box(0, 0, *grey.shape[::-1]), spacing)
    x, y, _ = turn.matrix(900, 700) @ (MASS_AT[0] * 700, MASS_AT[1] * 900, 1)
    assert (best.x, best.y) == pytest.approx((x, y), abs=9)
    assert best.box_px.contains(x, y)
    assert best.shown
    assert not any(finding.shown for finding in others)
