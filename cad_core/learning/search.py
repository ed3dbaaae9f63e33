"""The second paper's search for layer sizes. Optuna keeps the trials; a Gaussian process picks."""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import optuna
from bayes_opt import BayesianOptimization, acquisition
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from msgspec.structs import replace
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.storages import journal
from optuna.trial import FrozenTrial, TrialState

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.learning.catalogue import BRANCHES, Settings, Shape
from cad_core.learning.classifiers.plan import Plan
from cad_core.learning.patch_sets import PatchSet
from cad_core.learning.runs import differences, write_json

JOURNAL_FILE, BEST_FILE, TRIALS_FILE, PLOT_FILE = (
    "journal.log",
    "best.json",
    "trials.json",
    "trials.png",
)
RANDOM_TRIALS = 5
_RANGES: dict[str, BaseDistribution] = {
    "units": IntDistribution(4, 10),
    "dropouts": FloatDistribution(0, 0.5),
    "filters": IntDistribution(4, 7),
    "pools": IntDistribution(2, 4),
}
_POWERS_OF_TWO = ("units", "filters")

Objective = Callable[[Settings], float]


class GaussianProcessSampler(optuna.samplers.RandomSampler):
    """Optuna's own needs PyTorch, a second framework of several gigabytes."""

    def __init__(self, space: dict[str, Any], seed: int) -> None:
        super().__init__(seed)
        self._space, self._seed = space, seed

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, Any]:
        return self._space

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        """Seeded by the trial's number, so that no two workers draw the same."""
        process = BayesianOptimization(
            None,
            dict.fromkeys(self._space, (0, 1)),
            acquisition.UpperConfidenceBound(),
            random_state=(self._seed * 7919 + trial.number) % 2**32,
            verbose=0,
            allow_duplicate_points=True,
        )
        if len(done := _complete(study)) >= RANDOM_TRIALS:
            for each in done:
                place = {name: _to_unit(v, self._space[name]) for name, v in each.params.items()}
                process.register(place, each.values[0])
        return {name: _from_unit(v, self._space[name]) for name, v in process.suggest().items()}


def _to_unit(value: float, bounds: Any) -> float:
    """The process has one length scale, so every range becomes 0 to 1, with whole steps alike."""
    step = bounds.step or 0
    return float((value - bounds.low + step / 2) / (bounds.high - bounds.low + step))


def _from_unit(share: Any, bounds: Any) -> float:
    step = bounds.step or 0
    value = float(bounds.low + share * (bounds.high - bounds.low + step))
    return min(int(value), bounds.high) if step else value


def tune(
    patches: PatchSet,
    settings: Settings,
    folder: Path,
    trials: int,
    objective: Objective,
    report: Callable[[str], None],
) -> Settings:
    """Goes on until each branch has this many finished trials, whoever ran them.

    The triple CNN's branches are searched one by one, each as a model of its own.
    """
    if not set(settings.shapes) <= set(BRANCHES) or not settings.shapes:
        raise MammoscopeError(
            f"the search is for triple-cnn or its branches: {', '.join(BRANCHES)}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    path = str(folder / JOURNAL_FILE)
    storage = optuna.storages.JournalStorage(
        journal.JournalFileBackend(path, journal.JournalFileOpenLock(path))
    )
    fingerprint, studies = Plan(patches, settings).fingerprint, {}
    for name, shape in settings.shapes.items():
        space = {f"{p} {n}": r for p, r in _RANGES.items() for n in range(len(getattr(shape, p)))}
        studies[name] = study = optuna.create_study(
            storage=storage,
            sampler=GaussianProcessSampler(space, settings.seed),
            study_name=name,
            direction="maximize",
            load_if_exists=True,
        )
        _refuse_changes(study, folder, settings, fingerprint)
        while len(_complete(study)) < trials:
            trial = study.ask(space)
            tried = replace(settings, architecture=name, shapes={name: _shape(trial.params)})
            study.tell(trial, value := objective(tried))
            report(f"{name}, trial {len(_complete(study))} of {trials}: balanced accuracy {value}")
            _write_trials(studies, folder)
    _write_trials(studies, folder)
    best = replace(settings, shapes={n: _shape(each.best_params) for n, each in studies.items()})
    write_json(folder / BEST_FILE, best)
    return best


def validation_score(patches: PatchSet, weights: str | None, settings: Settings) -> float:
    """Trains a model and throws it away. The test split is never read."""
    import keras

    from cad_core.learning.classifiers.course import ClassifierCourse
    from cad_core.learning.training import train

    plan = Plan(patches, settings)
    keras.backend.clear_session()
    with tempfile.TemporaryDirectory() as run:
        record = train(
            lambda: ClassifierCourse(plan, weights), plan.schedule, Path(run), lambda _: None
        )
    return float(record.best["balanced_accuracy"])


def _complete(study: optuna.Study) -> list[FrozenTrial]:
    """A trial whose worker was killed never is, and so is made up for."""
    return study.get_trials(False, [TrialState.COMPLETE])


def _shape(drawn: dict[str, Any]) -> Shape:
    def part(name: str) -> tuple[Any, ...]:
        values = (drawn[key] for key in sorted(drawn) if key.startswith(name))
        return tuple(2**each if name in _POWERS_OF_TWO else round(each, 2) for each in values)

    return Shape(*map(part, Shape.__struct_fields__))


def _refuse_changes(study: optuna.Study, folder: Path, settings: Settings, data: str) -> None:
    if not _complete(study):
        study.set_user_attr("search", [msgspec.to_builtins(settings), data])
    earlier, its_data = msgspec.convert(study.user_attrs["search"], tuple[Settings, str])
    changed = differences(earlier, settings) if its_data == data else "its data was other"
    if changed:
        raise MammoscopeError(f"{folder} holds another search: {changed}")


def _write_trials(studies: dict[str, optuna.Study], folder: Path) -> None:
    listed = {
        name: [{"score": t.value, "shape": _shape(t.params)} for t in _complete(study)]
        for name, study in studies.items()
    }
    write_json(folder / TRIALS_FILE, listed)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, study in studies.items():
        scores = [trial.values[0] for trial in _complete(study)]
        numbers = range(1, len(scores) + 1)
        (dots,) = axes.plot(numbers, scores, "o", label=name)
        best = list(itertools.accumulate(scores, max))
        axes.step(numbers, best, where="post", color=dots.get_color(), alpha=0.5)
    axes.set(title="Each trial, and the best so far", xlabel="Trial")
    axes.set_ylabel("Balanced accuracy on the validation split")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    axes.grid(alpha=0.3)
    with staged(folder / PLOT_FILE) as draft:
        figure.savefig(draft, format="png", dpi=100)
