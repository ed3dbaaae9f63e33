"""How a run stands, in words and curves."""

from statistics import fmean

from app.training.runs import Run
from cad_core.learning.evaluation.results import Chart
from cad_core.learning.runs import Record
from cad_core.learning.status import State

_LOSS_POINTS = 50
_LEAST_AVERAGED = 5
"""Single steps' losses are too noisy to read."""
_STATES = {
    State.RUNNING: "Training",
    State.STOPPED: "Stopped",
    State.KILLED: "Interrupted",
    State.FAILED: "Failed",
    State.FINISHED: "Finished",
}


def brief(run: Run) -> str:
    record = run.status.latest
    if run.status.wanted:
        return "Needs weights"
    if run.is_running and record and record.done == 1:
        return "Preparing"
    share = f", {record.done:.0%}" if record and not run.pack else ""
    return _STATES[run.status.state] + share


def account(run: Run) -> str:
    """What is happening, and what the user can do. It names no file."""
    status, record = run.status, run.status.latest
    if wanted := status.wanted:
        name = wanted.repository.partition("/")[2]
        cause = "could not be downloaded"
        if run.job and run.job.weights:
            cause = "could not be read from your folder"
        otherwise = "" if record else " Or start from scratch, which needs far more patches."
        return (
            f"The ImageNet weights for {wanted.part} {cause}. On any computer, save"
            f" model.safetensors from huggingface.co/{wanted.repository} as {name}.safetensors,"
            f" and choose its folder here.{otherwise}"
        )
    if status.state is State.KILLED:
        return (
            "Interrupted: the computer was shut down, ran out of memory, or the process was ended."
            " Resume goes on from the last time that it saved."
        )
    if status.state is State.FAILED:
        return (
            "Failed. Resume tries again from the last time that it saved." if run.job else "Failed."
        )
    if status.state is State.STOPPED:
        return "Stopped. Resume goes on from here."
    if status.state is State.FINISHED:
        return ending(record) if record else "Finished."
    if run.is_stopping:
        return "Saving and stopping…"
    if record and record.done == 1:
        return "Trained. Now preparing it for the reader, which takes a few minutes…"
    if run.is_starting or not record or status.minutes_left is None:
        return "Starting: reading the patches and building the model…"
    return f"Training: {record.done:.0%} done, {_duration(status.minutes_left)} left."


def figures(record: Record) -> str:
    if not record.checks:
        return ""
    best = record.best
    return (
        f"The version that is kept, from epoch {_epoch(record, best['step'])}, has a balanced"
        f" accuracy of {best['balanced_accuracy']:.2f} and an AUC of {best['auc']:.2f} on the"
        " validation patches; guessing has an AUC of 0.5. That is not a test: expect less on new"
        " patients."
    )


def charts(record: Record) -> tuple[Chart, Chart]:
    def checked(name: str) -> list[tuple[float, float]]:
        return [(_epochs(record, check["step"]), check[name]) for check in record.checks]

    epoch = "Epoch (round of training)"
    expected = len(record.losses) / record.done if record.steps else 0
    every = max(_LEAST_AVERAGED, round(expected / _LOSS_POINTS))
    spans = (record.losses[at : at + every] for at in range(0, len(record.losses), every))
    training = [(_epochs(record, span[-1][0]), fmean(e[1] for e in span)) for span in spans]
    losses = {"Training patches": training, "Validation patches": checked("loss")}
    scores = {"Balanced accuracy": checked("balanced_accuracy"), "AUC": checked("auc")}
    return (
        Chart("", epoch, "Loss: lower is better", losses, has_diagonal=False),
        Chart("", epoch, "On validation patches: higher is better", scores, has_diagonal=False),
    )


def expected_epochs(record: Record) -> float:
    return _epochs(record, record.steps) / record.done if record.steps else 1


def ending(record: Record) -> str:
    schedule = record.schedule
    if record.stopped_early:
        return "Finished early, as it had stopped improving."
    if record.steps >= schedule.steps or not schedule.epochs:
        return "Finished."
    was_improving = len(record.checks) > 1 and record.best is record.checks[-1]
    advice = " It was still improving: a longer limit should give a better model." * was_improving
    done = _epoch(record, record.steps)
    return f"Finished at its time limit, after {done} of {schedule.epochs} epochs.{advice}"


def _epoch(record: Record, steps: int) -> str:
    return f"{round(_epochs(record, steps), 1):g}"


def _epochs(record: Record, steps: int) -> float:
    return steps * (record.schedule.epochs or 1) / record.schedule.steps


def _duration(minutes: float) -> str:
    if minutes < 1.5:
        return "about a minute" if minutes >= 0.75 else "under a minute"
    return f"about {minutes:.0f} minutes" if minutes < 90 else f"about {minutes / 60:.1f} hours"
