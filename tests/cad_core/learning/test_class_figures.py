import numpy as np
import pytest
from sklearn import metrics

from cad_core.learning.evaluation.classes import by_class, confusion, summarise
from cad_core.learning.evaluation.curves import calibration_figures
from cad_core.learning.evaluation.resampling import intervals
from cad_core.learning.tasks import CLASSES

NAMES = CLASSES["five-class"]
RANDOM = np.random.default_rng(0)
TRUTHS = RANDOM.integers(5, size=200)
CHANCES = np.array([RANDOM.dirichlet(1 + 2 * np.eye(5)[truth]) for truth in TRUTHS])


def test_the_figures_are_scikit_learns():
    said, figures = CHANCES.argmax(1), summarise(TRUTHS, CHANCES, NAMES)
    assert np.array_equal(confusion(TRUTHS, CHANCES), metrics.confusion_matrix(TRUTHS, said))
    lesions = CHANCES[TRUTHS > 0]
    expected = {
        "accuracy": metrics.accuracy_score(TRUTHS, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(TRUTHS, said),
        "auc": metrics.roc_auc_score(TRUTHS, CHANCES, multi_class="ovr"),
        "auc_malignant": metrics.roc_auc_score(
            TRUTHS[TRUTHS > 0] > 2, lesions[:, 3:].sum(1) / lesions[:, 1:].sum(1)
        ),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    own = by_class(TRUTHS, CHANCES, NAMES)[NAMES[2]]
    theirs = [each[2] for each in metrics.precision_recall_fscore_support(TRUTHS, said)[:3]]
    theirs.append(metrics.recall_score(TRUTHS != 2, said != 2))
    names = "precision", "recall", "f1", "specificity"
    assert [own[name] for name in names] == pytest.approx(theirs, abs=1e-4)


def test_calibration_worked_by_hand():
    figures = calibration_figures(np.array([1, 0, 1, 1]), np.array([0.25, 0.25, 1, 1]))
    assert figures == pytest.approx({"calibration_error": 0.125, "brier": 0.1562}, abs=2e-4)


def test_more_patches_of_the_same_patients_do_not_narrow_an_interval():
    def interval(copies):
        values = np.repeat(np.arange(20) % 2, copies)
        return intervals(np.repeat(range(20), copies), lambda rows: {"mean": values[rows].mean()})

    assert interval(1) == interval(30)
    assert interval(1)["mean"] == pytest.approx([0.28, 0.72], abs=0.04)
