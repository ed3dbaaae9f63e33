"""The data set audit's shortcut check, run on the windows that calcifications are learned from."""

import cv2
import numpy as np

from cad_core.curation.crops import Crop
from cad_core.curation.shortcuts import Shortcut, shortcuts_in
from cad_core.learning.detectors.calcification_windows import CalcificationSampler

_FOLDS = 5


def audit(sampler: CalcificationSampler, size_px: int, count: int = 2000) -> list[Shortcut]:
    rng, has_lesion = np.random.default_rng(0), np.arange(count) % 2 == 0
    windows = [sampler.window(rng, size_px, lesion) for lesion in has_lesion]
    listed = {
        "padding": [(each.pixels == 0).mean() for each in windows],
        "size": [each.piece_px.area for each in windows],
        "brightness": [each.pixels.mean() for each in windows],
        "sharpness": [np.abs(cv2.Laplacian(each.pixels, -1)).mean() for each in windows],
        "source": [isinstance(each.source, Crop) for each in windows],
    }
    features = {name: np.array(values, float) for name, values in listed.items()}
    folds = np.unique([each.source.patient for each in windows], return_inverse=True)[1] % _FOLDS
    is_malignant = np.array([isinstance(e.source, Crop) and e.source.malignant for e in windows])
    of_lesions = {name: values[has_lesion] for name, values in features.items()}
    return [
        *shortcuts_in("lesion or normal", features, has_lesion, folds),
        *shortcuts_in(
            "malignant or benign", of_lesions, is_malignant[has_lesion], folds[has_lesion]
        ),
    ]
