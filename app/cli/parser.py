"""The commands and their arguments. Nothing heavy is imported here."""

import argparse
from collections.abc import Callable
from pathlib import Path

from app.cli.dataset_arguments import add_dataset_arguments
from app.cli.training_arguments import (
    add_evaluate_arguments,
    add_train_arguments,
    add_tune_arguments,
)
from app.cli.workstation_arguments import add_data_arguments, add_pacs_arguments
from cad_core import __version__

COMMANDS = {
    "inspect": "list the studies in files and folders, and how their images hang",
    "render": "write an image as an 8-bit picture in its default grey scale",
    "analyze": "run a model; write findings, masks and heatmaps",
    "pacs": "query, retrieve, send and receive",
    "data": "back up, restore and trim the data folder, or remove a patient from it",
    "models": "list the models and the device that each would run on; add or remove one",
    "dataset": "create, audit, merge and export data sets of patches",
    "train": "train a model on patches or whole mammograms, and export it as a pack",
    "tune": "search for the layer sizes of the triple CNN's branches",
    "evaluate": "measure a pack on patches and whole mammograms",
}
SELF_TEST = "self-test"
"""It opens a window, so it is not among the commands that `app.cli` runs."""
_SELF_TEST_PURPOSE = "check this installation, and list its versions and devices"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mammoscope",
        usage="mammoscope [PATH...]\n       mammoscope COMMAND ...",
        description="With no command, opens the window on the given files and folders. "
        "For research and teaching; not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"mammoscope {__version__}")
    group = parser.add_subparsers(dest="command", required=True, title="commands", prog=parser.prog)
    inspect, render, analyze, pacs, data, models, dataset, train, tune, evaluate = (
        group.add_parser(name, help=purpose, description=purpose)
        for name, purpose in COMMANDS.items()
    )
    group.add_parser(SELF_TEST, help=_SELF_TEST_PURPOSE, description=_SELF_TEST_PURPOSE)
    for command in (inspect, analyze):
        command.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    for command in (inspect, models):
        command.add_argument("--json", action="store_true", help="print JSON")
    render.add_argument("file", metavar="FILE", type=Path)
    render.add_argument("--out", metavar="X.png", type=Path, required=True)
    analyze.add_argument("--out", metavar="DIR", type=Path, required=True)
    analyze.add_argument("--dicom", action="store_true", help="also write DICOM results")
    add_pacs_arguments(pacs)
    add_data_arguments(data)
    _add_model_arguments(models)
    for command in (analyze, evaluate):
        command.add_argument("--model", default="hybrid", help="a model's name or a pack's folder")
        command.add_argument(
            "--spacing",
            metavar="MM",
            type=_between(0.005, 2, float),
            help="the pixel size of files that state none",
        )
        command.add_argument("--device", choices=("auto", "cpu", "gpu"), default="auto")
    add_train_arguments(train)
    add_tune_arguments(tune)
    add_evaluate_arguments(evaluate)
    add_dataset_arguments(dataset)
    return parser


def _add_model_arguments(models: argparse.ArgumentParser) -> None:
    actions = models.add_subparsers(dest="action")
    add = actions.add_parser("add", help="check a pack and copy it into the data folder")
    add.add_argument("pack", metavar="PACK", type=Path)
    add.add_argument("--name", help="in place of the pack's own")
    actions.add_parser("remove", help="delete an added pack").add_argument("name", metavar="NAME")


def _between(low: float, high: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return kind(text)

    return number
