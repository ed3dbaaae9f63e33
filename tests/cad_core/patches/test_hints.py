import cv2
import numpy as np
import pytest

from cad_core.patches import fingerprints, hints
from cad_core.patches.hints import Hint
from cad_core.patches.lettering import find_lettering, find_text
from cad_core.patches.mask import find_breast
from tests.support import faults
from tests.support.datasets import breast

TILES = [np.ascontiguousarray(breast(seed, None)[450:706, 100:356]) for seed in range(6)]


def said_of(grey):
    measures = [hints.measure(each, (each > 0) * np.uint8(255)) for each in (grey, *TILES)]
    records = np.array(measures, [(name, "f4") for name in hints.Measures._fields])
    strengths = hints.strengths(records, np.zeros(len(records), bool))[0]
    return {hint for hint, each in zip(Hint, strengths, strict=True) if each >= hints.WORTH_SAYING}


@pytest.mark.parametrize(
    ("fault", "hint"),
    [
        (faults.blur, Hint.BLUR),
        (faults.emptiness, Hint.EMPTY),
        (faults.saturation, Hint.SATURATED),
        (faults.pin, Hint.OBJECT),
        (faults.button, Hint.OBJECT),
        (faults.text, Hint.EDGE),
        (faults.film_edge, Hint.EDGE),
    ],
)
def test_a_fault_is_named(fault, hint):
    assert hint in said_of(np.ascontiguousarray(fault(TILES[0], np.random.default_rng(3))))


def test_calcifications_are_neither_metal_nor_text():
    specks = np.zeros_like(TILES[0])
    for number in range(12):
        cv2.circle(specks, (30 + 16 * number, 120), 2 + number % 3, 110, -1)
    grey = cv2.add(TILES[0], cv2.GaussianBlur(specks, (0, 0), 1))
    assert grey.max() > 230
    assert said_of(grey) == set()
    assert find_lettering(grey) == []


@pytest.mark.parametrize("turns", range(4))
def test_text_is_found_whichever_way_it_runs(turns):
    grey = breast(mass=None)
    named, painted = (
        np.rot90(each, turns).copy() for each in faults.paint_name(grey, grey > 0, inside=0.8)
    )
    for box in find_lettering(named):
        painted[box.slices] = False
    assert not painted.any()


def test_small_print_is_found_though_its_letters_differ_in_shade():
    grey = cv2.resize(breast(mass=None), (340, 512), interpolation=cv2.INTER_AREA) // 3
    assert find_lettering(faults.paint_name(grey, grey > 0, "Example, Erika", 0.017, 0.1)[0])


def test_a_name_too_short_to_make_a_line_is_noticed_at_the_skin():
    grey = cv2.resize(breast(mass=None), (340, 512), interpolation=cv2.INTER_AREA)
    named = faults.paint_name(grey, grey > 0, "Li", 0.03, 0.5)[0]
    assert find_text(grey, find_breast(grey)) == ([], False)
    assert find_text(named, find_breast(named)) == ([], True)


def test_a_skin_marker_is_found_beside_brighter_tissue():
    dense = cv2.GaussianBlur(cv2.circle(TILES[0] // 2, (170, 128), 50, 235, -1), (0, 0), 6)
    assert Hint.OBJECT not in said_of(dense)
    assert Hint.OBJECT in said_of(cv2.circle(dense, (40, 60), 5, 200, -1))


def with_shape(ground, shape, level):
    cover = cv2.GaussianBlur(shape / 255, (0, 0), 0.6)
    return (ground * (1 - cover) + level * cover).astype(np.uint8)


@pytest.mark.parametrize(
    ("ground", "center", "radii", "level", "is_metal"),
    [
        (205, (99, 99), (5, 5), 240, True),
        (110, (2, 99), (5, 5), 240, True),
        (110, (99, 99), (5, 5), 180, False),
        (110, (99, 99), (6, 4), 220, False),
    ],
    ids=["over dense tissue", "cut by the side", "lucent", "oval"],
)
def test_a_marker_is_told_from_a_round_calcification(ground, center, radii, level, is_metal):
    shape = cv2.ellipse(TILES[0] * 0, center, radii, 0, 0, 360, 255, -1)
    grey = with_shape(np.full_like(shape, ground), shape, level)
    assert (Hint.OBJECT in said_of(grey)) == is_metal


def test_a_clip_is_found_beside_a_whiter_frame():
    grey = with_shape(TILES[0], cv2.line(TILES[0] * 0, (90, 90), (104, 104), 255, 3), 230)
    grey[:, :6] = 255
    assert Hint.OBJECT in said_of(grey)


def test_a_white_mass_among_sharp_strands_is_no_metal():
    strands = cv2.GaussianBlur(np.random.default_rng(0).normal(90, 130, (256, 256)), (0, 0), 1.5)
    mass = cv2.GaussianBlur(cv2.circle(strands * 0, (128, 128), 30, 220, -1), (0, 0), 2.5)
    assert Hint.OBJECT not in said_of((strands + mass).clip(1, 255).astype(np.uint8))


def test_a_thin_wire_is_found():
    wired = cv2.line(cv2.blur(TILES[0], (3, 3)), (40, 30), (150, 120), 215, 2)
    assert Hint.OBJECT in said_of(cv2.circle(wired, (200, 200), 1, 255, -1))


@pytest.mark.parametrize(
    ("part", "level", "is_fault"),
    [
        (np.s_[:, :20], 0, False),
        (np.s_[:, :2], 255, False),
        (np.s_[:, :20], 255, True),
        (np.s_[:20], 0, True),
        (np.s_[:16, :16], 255, True),
    ],
)
def test_a_frame_is_a_fault_and_the_chest_wall_is_not(part, level, is_fault):
    grey = TILES[0].copy()
    grey[part] = level
    assert (Hint.EDGE in said_of(grey)) == is_fault


def test_a_frame_is_found_though_little_whiter_than_the_muscle():
    grey = TILES[0] // 16 + 200
    grey[:18] = 234
    assert Hint.EDGE in said_of(cv2.blur(grey, (1, 5)))


def test_a_straight_vessel_is_no_film_edge():
    assert Hint.EDGE not in said_of(cv2.line(TILES[0] // 2, (0, 99), (255, 99), 140, 4))


def test_a_straight_skin_line_is_no_film_edge():
    thinning = np.clip((np.arange(256) - 40) / 16, 0.02, 1)
    assert Hint.EDGE not in said_of((TILES[0] * thinning).astype(np.uint8))


def test_sharp_strands_are_no_film_edge():
    strands = cv2.GaussianBlur(
        np.random.default_rng(0).normal(0, 400, (256, 256)), (0, 0), 5, None, 1.5
    )
    assert Hint.EDGE not in said_of((110 + strands).clip(1, 230).astype(np.uint8))


def test_near_duplicates_survive_noise_grey_scale_and_mirroring():
    noisy = TILES[1] // 2 + np.random.default_rng(0).integers(1, 4, (256, 256), np.uint8)
    pictures = [*TILES, noisy, TILES[2][:, ::-1], TILES[0] * 0, TILES[0] * 0]
    prints = np.frombuffer(b"".join(map(fingerprints.fingerprint, pictures)), np.uint8)
    assert fingerprints.near_duplicates(prints.reshape(-1, 32)).tolist() == [[1, 6], [2, 7]]
