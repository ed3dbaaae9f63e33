"""Measuring a pack on stored patches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.inference.preprocess import GREY_LEVELS
from cad_core.inference.runner import Runner
from cad_core.inference.scores import platt
from cad_core.learning import tasks
from cad_core.learning.catalogue import Task
from cad_core.learning.classifiers.windows import batches
from cad_core.learning.evaluation import classes, curves
from cad_core.learning.evaluation.resampling import intervals
from cad_core.learning.evaluation.results import Mistake, Section
from cad_core.learning.evaluation.sources import score_in_place
from cad_core.learning.patch_sets import PatchSet

MOST_MISTAKES = 200
_BRIEF = ("accuracy", "balanced_accuracy", "auc", "auc_abnormal", "auc_malignant")


@dataclass(frozen=True, eq=False)
class Answers:
    """A pack's answers to a task."""

    rows: np.ndarray
    truths: np.ndarray
    chances: np.ndarray
    """By patch, by voice (the whole, then each branch) and by class of the task."""
    lesion: np.ndarray
    """The calibrated chance of a lesion."""

    def where(self, chosen: np.ndarray) -> Answers:
        return Answers(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[Answers]) -> Answers:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def score_patches(
    patches: PatchSet, rows: np.ndarray, runner: Runner, progress: Progress = no_progress
) -> np.ndarray:
    """A classifier's raw chances, by patch, voice and class."""
    manifest, scored, done = runner.pack.manifest, [], 0
    for windows in batches(patches, rows, manifest.looks[0]):
        progress(done, len(rows))
        scored.append(runner(windows).reshape(len(windows), -1, len(manifest.classes)))
        done += len(windows)
    return np.concatenate(scored)


def answer(
    patches: PatchSet, rows: np.ndarray, runner: Runner, task: Task, progress: Progress
) -> Answers:
    """Patches whose labels say too little for the task are passed over."""
    manifest = runner.pack.manifest
    truths = tasks.truths(patches.table[rows], task)
    rows, truths = rows[truths >= 0], truths[truths >= 0]
    if not len(rows):
        raise MammoscopeError(f"that split has no patches with labels for the {task} task")
    look, *others = manifest.looks
    if others or look.normalisation not in GREY_LEVELS:
        own, lesion = score_in_place(patches, rows, runner, progress)
        chances = own[:, None]
    else:
        chances = score_patches(patches, rows, runner, progress)
        by_kind = (
            platt(
                chances[:, 0, [each.kind == kind for each in manifest.classes]].sum(1),
                *manifest.calibration_of(kind).lesion,
            )
            for kind in look.kinds
        )
        lesion = np.minimum(1, sum(by_kind))
    return Answers(rows, truths, tasks.merged(chances, manifest.classes, task), lesion)


def patch_section(
    title: str,
    patches: PatchSet,
    answers: Answers,
    task: Task,
    groups: Mapping[str, np.ndarray],
    branches: Sequence[str],
) -> Section:
    """`groups` are ways to divide the patches, each with a name for every row of the set."""
    names, truths, chances = tasks.CLASSES[task], answers.truths, answers.chances[:, 0]

    def figures(chosen: np.ndarray | slice, voice: int = 0) -> dict[str, float]:
        own = classes.summarise(truths[chosen], answers.chances[chosen, voice], names)
        return own | curves.calibration_figures(truths[chosen] > 0, answers.lesion[chosen])

    def brief(chosen: np.ndarray | slice, voice: int = 0) -> dict[str, float]:
        own = figures(chosen, voice)
        return {"patches": len(truths[chosen])} | {n: own[n] for n in _BRIEF if n in own}

    matrix = classes.confusion(truths, chances).tolist()
    tables = {
        "by_class": classes.by_class(truths, chances, names),
        "confusion": {
            name: dict(zip(names, row, strict=True))
            for name, row in zip(names, matrix, strict=True)
        },
        "by_branch": {
            name: brief(slice(None), voice)
            for voice, name in enumerate(branches[: answers.chances.shape[1] - 1], 1)
        },
    }
    for group, column in groups.items():
        own = column[answers.rows]
        tables[f"by_{group}"] = {
            name: brief(own == name) for name in sorted(set(own.tolist()) - {""})
        }
    if folds := list(tables.get("by_fold", {}).values()):
        shared = [name for name in _BRIEF if all(name in each for each in folds)]
        for row, of in (("mean", np.mean), ("standard deviation", lambda v: np.std(v, ddof=1))):
            tables["by_fold"][row] = {n: round(float(of([f[n] for f in folds])), 4) for n in shared}
    patients = patches.table["patient"][answers.rows]
    each_class = {name: (truths == n, chances[:, n]) for n, name in enumerate(names)}
    return Section(
        title,
        {"patches": len(truths), "patients": len(set(patients))},
        figures(slice(None)),
        intervals(patients, figures),
        tables,
        [
            curves.roc_chart("ROC, each class against the rest", each_class),
            curves.reliability_chart({"A patch shows a lesion": (truths > 0, answers.lesion)}),
        ],
    )


def worst_mistakes(patches: PatchSet, answers: Answers, task: Task) -> list[Mistake]:
    names, chances = tasks.CLASSES[task], answers.chances[:, 0]
    said, of_truth = chances.argmax(1), chances[range(len(chances)), answers.truths]
    wrong = [index for index in np.argsort(of_truth) if said[index] != answers.truths[index]]

    def identity(row: int) -> tuple[str, str]:
        split, place = patches.table[["split", "place"]][row].tolist()
        return patches.contents.keys[place] if patches.contents else (split, str(place))

    return [
        Mistake(
            identity(answers.rows[i]),
            names[answers.truths[i]],
            names[said[i]],
            round(float(of_truth[i]), 4),
        )
        for i in wrong[:MOST_MISTAKES]
    ]
