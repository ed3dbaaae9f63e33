"""What each cell of a training window should say."""

from collections.abc import Iterable

import numpy as np

from cad_core.curation.cases import Lesion
from cad_core.curation.crops import Crop

DESCRIPTORS = (
    {"SPICULATED"},
    {"CIRCUMSCRIBED"},
    {"ILL_DEFINED"},
    {"OBSCURED"},
    {"MICROLOBULATED"},
    {"IRREGULAR", "ARCHITECTURAL_DISTORTION"},
    {"ROUND", "OVAL", "LYMPH_NODE"},
    {"BIRADS_5"},
    {"BIRADS_4", "BIRADS_5"},
)
"""Extra things to predict of a lesion, which teach the model what radiologists look at."""

CALCIFICATION_DESCRIPTORS = (
    {"PLEOMORPHIC"},
    {"AMORPHOUS"},
    {"PUNCTATE", "ROUND_AND_REGULAR"},
    {"FINE_LINEAR_BRANCHING"},
    {"LUCENT_CENTER", "LUCENT_CENTERED", "COARSE", "EGGSHELL", "DYSTROPHIC", "VASCULAR", "SKIN"},
    {"LINEAR", "SEGMENTAL"},
    {"BIRADS_2"},
    {"BIRADS_5"},
    {"BIRADS_4", "BIRADS_5"},
)

OUTPUTS = 2 + len(DESCRIPTORS)
NORMAL, CORE, DESCRIBED, MALIGNANT = range(4)
"""The first channels of a target: three weights, then the answers from malignancy on."""

_CORE_RADIUS = 0.8
_CLEAR_RADIUS = 1.2


def cell_targets(points: np.ndarray, lesions: Iterable[Lesion], cell_px: float) -> np.ndarray:
    """Targets for cells centred on `points` (a square of x, y), in the lesions' coordinates.

    A lesion's core weighs 1 whatever its size. Its rim is neither lesion nor normal, because
    outlines are loose.
    """
    targets = normal_targets(len(points))
    for lesion in lesions:
        box = lesion.box_px
        radii = np.maximum((box.width / 2, box.height / 2), cell_px)
        distance = np.linalg.norm((points - box.center) / radii, axis=-1)
        targets[distance < _CLEAR_RADIUS + cell_px / 2 / radii.min(), NORMAL] = 0
        core = distance < _CORE_RADIUS
        weight = np.exp(-2 * distance[core] ** 2)
        whole = np.pi / 2 * (1 - np.exp(-2 * _CORE_RADIUS**2)) * radii.prod() / cell_px**2
        # A lesion that the window cuts off counts for less.
        targets[core, CORE] = weight / max(weight.sum(), 0.7 * whole)
        targets[core, DESCRIBED] = bool(lesion.descriptors)
        answers = [bool(words & lesion.descriptors) for words in DESCRIPTORS]
        targets[core, MALIGNANT:] = (lesion.malignant, *answers)
    return targets


def normal_targets(cells: int) -> np.ndarray:
    targets = np.zeros((cells, cells, MALIGNANT + OUTPUTS - 1), np.float32)
    targets[..., NORMAL] = 1
    return targets


def crop_targets(crop: Crop, cells: int) -> np.ndarray:
    """The answers for a calcification crop in every cell. Its place is still to be set."""
    targets = normal_targets(cells)
    answers = [bool(words & crop.descriptors) for words in CALCIFICATION_DESCRIPTORS]
    targets[..., DESCRIBED:] = (bool(crop.descriptors), crop.malignant, *answers)
    return targets
