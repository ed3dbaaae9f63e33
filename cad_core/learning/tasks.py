"""From patches' labels to a model's outputs, and from its outputs to a task's classes."""

from collections.abc import Sequence

import numpy as np

from cad_core.curation.words import ABNORMAL, BENIGN, LESIONS, MALIGNANT, NORMAL
from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Kind, ScoreClass
from cad_core.learning.catalogue import Task

KINDS: tuple[Kind, ...] = ("calcification", "mass")
CLASSES: dict[Task, tuple[str, ...]] = {
    "binary": (NORMAL, ABNORMAL),
    "three-class": (NORMAL, BENIGN, MALIGNANT),
    "five-class": (NORMAL, *(f"{label} {kind}" for label in (BENIGN, MALIGNANT) for kind in KINDS)),
}


def class_name(label: str, kind: str | None, task: Task) -> str:
    if label not in LESIONS or task == "three-class":
        return label
    return ABNORMAL if task == "binary" else f"{label} {kind}"


def truths(table: np.ndarray, task: Task) -> np.ndarray:
    """Each patch's place among the task's classes; -1 where its label does not tell."""
    numbers = {name: number for number, name in enumerate(CLASSES[task])}
    pairs = table[["label", "kind"]].tolist()
    return np.array([numbers.get(class_name(label, kind, task), -1) for label, kind in pairs], int)


def missing_classes(table: np.ndarray, task: Task) -> list[str]:
    present = set(truths(table, task).tolist())
    return [name for number, name in enumerate(CLASSES[task]) if number not in present]


def is_labelled(table: np.ndarray, task: Task) -> bool:
    """Whether most of the lesions' labels say enough for the task."""
    return bool(2 * (truths(table, task) > 0).sum() > np.isin(table["label"], LESIONS).sum())


def choose_task(training: np.ndarray, wanted: Task | None) -> Task:
    """Unless one is wanted, the finest that has all its classes and uses most of the lesions."""
    finer: tuple[Task, ...] = ("five-class", "three-class")
    fitting = (t for t in finer if is_labelled(training, t) and not missing_classes(training, t))
    task: Task = wanted or next(fitting, "binary")
    if missing := missing_classes(training, task):
        raise MammoscopeError(
            f"the training split has no {' or '.join(missing)} patches, which the {task} task needs"
        )
    return task


def usual_kind(table: np.ndarray) -> Kind:
    """The commoner; masses where none is stated."""
    return max(reversed(KINDS), key=lambda kind: np.count_nonzero(table["kind"] == kind))


def with_kinds(table: np.ndarray, kind: Kind) -> np.ndarray:
    """Lesions of no stated kind take this one."""
    filled = table.copy()
    filled["kind"][np.isin(table["label"], LESIONS) & (table["kind"] == "")] = kind
    return filled


def outputs(training: np.ndarray, task: Task) -> tuple[ScoreClass, ...]:
    """The task's classes, each split by the kinds that the data has: a mark must name its kind."""
    present = set(_output_names(training, task))
    candidates = (
        ScoreClass(f"{label} {kind}", kind, label == MALIGNANT)
        for label in CLASSES["binary" if task == "binary" else "three-class"][1:]
        for kind in KINDS
    )
    return ScoreClass(NORMAL), *(each for each in candidates if each.name in present)


def targets(table: np.ndarray, task: Task, classes: Sequence[ScoreClass]) -> np.ndarray:
    """Each patch's place among a model's outputs; -1 where it has none."""
    numbers = {each.name: number for number, each in enumerate(classes)}
    return np.array([numbers.get(name, -1) for name in _output_names(table, task)], int)


def task_of(classes: Sequence[ScoreClass]) -> Task:
    """The finest that a pack can be asked."""
    distinct = {(each.kind, each.malignant) for each in classes if each.kind}
    if len(distinct) == 4:
        return "five-class"
    return "three-class" if any(each.malignant for each in classes) else "binary"


def merged(chances: np.ndarray, classes: Sequence[ScoreClass], task: Task) -> np.ndarray:
    """From the chances of a model's outputs to those of the task's classes."""
    labels = [MALIGNANT if c.malignant else BENIGN if c.kind else NORMAL for c in classes]
    names = [class_name(label, c.kind, task) for label, c in zip(labels, classes, strict=True)]
    return np.asarray(chances @ np.equal.outer(names, CLASSES[task]))


def _output_names(table: np.ndarray, task: Task) -> list[str]:
    return [
        f"{ABNORMAL if task == 'binary' else label} {kind}" if label in LESIONS else label
        for label, kind in table[["label", "kind"]].tolist()
    ]
