"""The curves of a model card."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from cad_core.learning import metrics


def plot_curves(outcomes: Sequence[metrics.Outcome], title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    froc, roc = figure.subplots(1, 2)
    rates = np.linspace(0, 4, 161)
    found = [metrics.found_above(outcomes, metrics.score_at(outcomes, rate)) for rate in rates]
    froc.plot(rates, np.array(found, float))
    froc.set(title="FROC", xlabel="False marks an image", ylabel="Masses found", xlim=(0, 4))
    for name, pairs in (
        ("Mass", metrics.lesion_pairs(outcomes)),
        ("Image", metrics.image_pairs(outcomes)),
        ("Breast", metrics.breast_pairs(outcomes)),
    ):
        if len({truth for truth, _ in pairs}) == 2:
            false_rate, true_rate, _ = roc_curve(*zip(*pairs, strict=True))
            roc.plot(false_rate, true_rate, label=f"{name}, AUC {auc(false_rate, true_rate):.3f}")
            roc.legend(loc="lower right")
    roc.set(title="ROC for cancer", xlabel="1 - specificity", ylabel="Sensitivity", xlim=(0, 1))
    for axes in (froc, roc):
        axes.set_ylim(0, 1)
        axes.grid(alpha=0.3)
    figure.suptitle(title)
    figure.savefig(path, dpi=100)
