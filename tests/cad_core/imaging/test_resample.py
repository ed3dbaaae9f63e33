import cv2
import numpy as np
import pytest

from cad_core.imaging.resample import resize


@pytest.mark.parametrize("shape", [(1001, 2203), (997, 2048), (803, 2001, 3)])
def test_odd_sides_shrink_to_their_true_averages(shape):
    picture = np.random.default_rng(0).choice(np.uint8([0, 255]), shape)
    exact = cv2.resize(picture.astype(np.float32), (211, 97), interpolation=cv2.INTER_AREA)
    assert np.abs(resize(picture, 97, 211) - exact).max() < 0.55
