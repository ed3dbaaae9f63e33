from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from cad_core.curation.cases import SPLITS, read_cases
from cad_core.patches.grid import SIZES_PX, tile_grid
from cad_core.patches.mask import find_breast
from cad_core.patches.threshold import triangle
from tests.support.images import phantom


def dice(grey, truth):
    found = find_breast(grey).at_size(*grey.shape) > 0
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def on_grey_film(grey, truth, rng):
    """A grey, uneven, noisy background between black margins."""
    level, slope = rng.uniform(5, 45), np.linspace(0, rng.uniform(-4, 4), len(grey))[:, None]
    film = grey * (1 - level / 255) + level + slope + rng.normal(0, rng.uniform(1, 6), grey.shape)
    margins = ((0, 0), rng.integers(20, 300, 2))
    return np.pad(film.clip(0, 255).astype(np.uint8), margins), np.pad(truth, margins)


def test_triangle_agrees_with_opencv():
    levels = np.random.default_rng(0).gamma(2, 15, 10**6).clip(0, 255).astype(np.uint8)
    reference = cv2.threshold(levels, 0, 255, cv2.THRESH_TRIANGLE)[0]
    assert triangle(levels).threshold == pytest.approx(reference, abs=3)


def test_frames_and_labels_that_touch_the_breast_are_left_out():
    grey, truth = phantom()
    grey[:, :10] = grey[:16] = grey[-16:] = 250
    cv2.putText(grey, "LCC", (365, 440), cv2.FONT_HERSHEY_SIMPLEX, 2.5, 255, 6)
    found = find_breast(grey).at_size(*grey.shape)
    assert not any(part.any() for part in (found[:20], found[-20:], found[:, 400:]))
    assert dice(grey, truth) > 0.97


@pytest.mark.parametrize("seed", range(8))
def test_grey_background_between_margins_does_not_flood(seed):
    assert dice(*on_grey_film(*phantom(), np.random.default_rng(seed))) > 0.97


def test_a_spot_view_is_all_breast():
    mask = find_breast(phantom(1800, 1200)[0][700:1100, 50:450])
    assert mask.region.mean() > 0.99
    assert mask.problem is None


def test_a_crop_with_a_clip_stays_a_crop_at_the_readers_threshold():
    grey = np.random.default_rng(0).normal(90, 3, (300, 300)).astype(np.uint8)
    grey[100:170, 100:170] = 255
    mask = find_breast(grey).with_threshold(10)
    assert (mask.has_background, mask.problem) == (False, None)
    assert mask.region.all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (300, 300)])
def test_a_blank_picture_fails_and_says_so(shape):
    assert find_breast(np.zeros(shape, np.uint8)).problem == "no breast was found"


def test_a_threshold_that_floods_says_so():
    assert "floods" in find_breast(phantom(background=20)[0]).with_threshold(5).problem


@pytest.mark.parametrize("size_px", SIZES_PX)
def test_grid_covers_the_breast_and_rejects_mostly_empty_tiles(size_px):
    grey, truth = phantom(2400, 1600)
    tiles = tile_grid(grey, find_breast(grey), size_px)
    assert sum(truth[tile.box_px.slices].sum() for tile in tiles) > 0.999 * truth.sum()
    assert {tile.rejection for tile in tiles} == {None, "mostly empty"}
    for tile in tiles:
        assert tile.tissue_share == pytest.approx(
            truth[tile.box_px.slices].sum() / size_px**2, abs=0.03
        )
        if tile.tissue_share == 1:
            assert tile.mean == pytest.approx(grey[tile.box_px.slices].mean())


def test_dice_on_outlined_films(data):
    films = [
        (cv2.imread(path, 0), cv2.imread(data / "breast-masks" / "masks" / path.name, 0) > 127)
        for path in sorted((data / "breast-masks" / "images").iterdir())
    ]
    rng = np.random.default_rng(0)
    plain = [dice(*film) for film in films]
    greyed = [dice(*on_grey_film(*film, rng)) for film in films * 3]
    for name, scores in (("as scanned", plain), ("on grey film", greyed)):
        print(f"Dice {name}: mean {np.mean(scores):.3f}, worst {min(scores):.3f}")
    assert np.mean(plain) >= 0.965
    assert min(greyed) > 0.9


def test_no_mass_lies_outside_its_mask(data):
    def check(case):
        mask = find_breast(cv2.imread(case.path, 0)).at_size(800, 800)
        for x, y in (lesion.box_px.center for lesion in case.lesions):
            assert mask[int(y), int(x)], case.path.name

    with ThreadPoolExecutor(2) as pool:
        for split in (*SPLITS, "unused"):
            list(pool.map(check, read_cases(data / "cbis-ddsm", split)))
