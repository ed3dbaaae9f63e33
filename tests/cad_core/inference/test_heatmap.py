import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.inference.heatmap import Heat, heat_picture, over_picture, palette
from cad_core.inference.scores import ScoreMap

EXTENT = Box(0, 0, 90, 30)


def thirds(kind, operating_point, *scores, malignancy=0.5):
    lesion = np.tile(np.repeat(np.float32(scores), 10), (10, 1))
    return ScoreMap(kind, lesion, np.full_like(lesion, malignancy), EXTENT, operating_point)


def middles(picture):
    return picture[15, 15::30]


def test_colour_starts_near_each_kinds_own_operating_point_and_means_one_score():
    maps = thirds("mass", 0.12, 0, 0.2, 0), thirds("calcification", 0.5, 0.3, 0.3, 0.6)
    weak, mass, specks = middles(heat_picture(maps, Heat.LESION))
    assert (weak[3], mass[3], specks[3]) == (0, 255, 255)
    assert np.array_equal([mass, specks], palette(Heat.LESION, 0, 1)[[51, 153]])
    written = middles(over_picture(np.zeros((30, 90), np.uint8), maps))
    assert written.any(1).tolist() == [False, True, True]
    assert middles(heat_picture(maps, Heat.LESION, shift=-2))[0, 3] == 255


def test_a_lesion_is_coloured_however_low_its_malignancy():
    maps = [thirds("calcification", 0.5, 0, 0.3, 0.6, malignancy=1 / 6)]
    _, weak, specks = middles(heat_picture(maps, Heat.MALIGNANCY))
    assert (weak[3], specks.tolist()) == (0, palette(Heat.MALIGNANCY, -1, 1)[26].tolist())


def test_disagreement_is_a_gap_that_matters_for_its_kind():
    maps = thirds("calcification", 0.5, 0.9, 0.3, 0.9), thirds("calcification", 0.5, 0.9, 0, 0.1)
    assert middles(heat_picture(maps, Heat.DISAGREEMENT))[:, 3].tolist() == [0, 0, 255]
