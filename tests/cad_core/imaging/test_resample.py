import cv2
import numpy as np
import pytest

from cad_core.imaging.resample import bright_half, resize


@pytest.mark.parametrize("shape", [(1001, 2203), (997, 2048), (803, 2001, 3)])
def test_odd_sides_shrink_to_their_true_averages(shape):
    picture = np.random.default_rng(0).choice(np.uint8([0, 255]), shape)
    exact = cv2.resize(picture.astype(np.float32), (211, 97), interpolation=cv2.INTER_AREA)
    assert np.abs(resize(picture, 97, 211) - exact).max() < 0.55


@pytest.mark.parametrize("size", [(1, 1), (17, 23), (40, 30), (213, 161), (90, 7)])
def test_the_bright_half_is_that_of_the_resized_picture(size):
    soft = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)
    exact = cv2.resize(soft.astype(np.float32), size[::-1])
    is_clear = np.abs(exact - 127.5) > 1
    assert np.array_equal(bright_half(soft, *size)[is_clear], 255 * (exact > 127.5)[is_clear])
