from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cad_core.imaging.geometry import ORIENTATIONS
from cad_core.imaging.hanging import Layout, hang, places
from cad_core.imaging.header import Header, Label
from tests.support.images import phantom

TARGETS = {"RCC": ("P", "L"), "LCC": ("A", "R"), "RMLO": ("P", "FL"), "LMLO": ("A", "FR")}
OPPOSITE = str.maketrans("APLRHF", "PARLFH")


def header(title, name="a", **fields):
    return Header(Path(name), 90, 60, side=title[0], view=title[1:], **fields)


@pytest.mark.parametrize("turn", ORIENTATIONS)
@pytest.mark.parametrize("title", TARGETS)
def test_patient_orientation_undoes_any_turn(title, turn):
    across, down = TARGETS[title][:: -1 if turn.transpose else 1]
    stated = (
        across.translate(OPPOSITE) if turn.flip_x else across,
        down.translate(OPPOSITE) if turn.flip_y else down,
    )
    upright = np.arange(12).reshape(4, 3)
    stored = turn.apply(upright)
    hung = hang(header(title, patient_orientation=stated), stored, stored >= 0)
    assert np.array_equal(hung.orientation.apply(stored), upright)
    assert hung.wall_on_right == (title[0] == "R")


@pytest.mark.parametrize("turn", ORIENTATIONS)
@pytest.mark.parametrize("side", "RL")
def test_without_it_the_picture_shows_chest_wall_and_axilla(side, turn):
    grey, breast = phantom(90, 60)
    muscle = np.add.outer(np.arange(90) / 45, np.arange(60) / 22) < 1
    grey[muscle], breast[muscle] = 200, True
    hung = hang(header(f"{side}MLO"), turn.apply(grey), turn.apply(breast))
    assert np.array_equal(
        hung.orientation.apply(turn.apply(grey)), grey[:, :: -1 if side == "R" else 1]
    )


def test_an_unknown_side_is_not_mirrored():
    grey, breast = (picture[:, ::-1] for picture in phantom(90, 60))
    hung = hang(replace(header("LCC"), side=None), grey, breast)
    assert (hung.orientation, hung.wall_on_right) == (ORIENTATIONS[0], True)


@pytest.mark.parametrize("turn", ORIENTATIONS)
def test_matrix_moves_points_as_apply_moves_pixels(turn):
    picture = np.arange(35).reshape(5, 7)
    x, y, _ = (turn.matrix(5, 7) @ (2.5, 1.5, 1)).astype(int)
    assert turn.apply(picture)[y, x] == picture[1, 2]
    assert np.array_equal(turn.undo(turn.apply(picture)), picture)


def test_places_hold_only_their_own_view_with_the_best_image_first():
    images = [
        header("LCC", "raw", labels=frozenset({Label.FOR_PROCESSING}), acquired="12"),
        header("LCC", "first", acquired="10"),
        header("LCC", "repeat", acquired="11"),
        header("RXCCL"),
        header("LML"),
    ]
    names = [[image.path.name for image in place.images] for place in places(images, Layout.FOUR)]
    assert names == [[], ["repeat", "first", "raw"], [], []]
