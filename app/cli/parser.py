"""The commands and their arguments. Nothing heavy is imported here."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

from app.cli.dataset_arguments import add_dataset_arguments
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
    "train": "train the hybrid on whole mammograms and export it as a pack",
    "evaluate": "measure a pack on whole mammograms with outlined masses",
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mammoscope",
        usage="mammoscope [PATH...]\n       mammoscope COMMAND ...",
        description="With no command, opens the window on the given files and folders. "
        "For research and teaching; not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"mammoscope {__version__}")
    group = parser.add_subparsers(dest="command", required=True, title="commands", prog=parser.prog)
    inspect, render, analyze, pacs, data, models, dataset, train, evaluate = (
        group.add_parser(name, help=purpose, description=purpose)
        for name, purpose in COMMANDS.items()
    )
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
    for command in (train, evaluate):
        command.add_argument(
            "data", metavar="DATA", type=Path, help="a folder with mammograms.csv and masses.csv"
        )
    for command in (analyze, evaluate):
        command.add_argument("--model", default="hybrid", help="a model's name or a pack's folder")
        command.add_argument(
            "--spacing",
            metavar="MM",
            type=_between(0.005, 2, float),
            help="the pixel size of files that state none",
        )
        command.add_argument("--device", choices=("auto", "cpu", "gpu"), default="auto")
    evaluate.add_argument("--split", choices=("train", "validation", "test"), default="validation")
    evaluate.add_argument("--plot", metavar="X.png", type=Path, help="draw the FROC and ROC curves")
    evaluate.add_argument(
        "--record", metavar="NAME", help="store the figures in the pack's manifest under this name"
    )
    _add_training_arguments(train)
    add_dataset_arguments(dataset)
    return parser


def _add_model_arguments(models: argparse.ArgumentParser) -> None:
    actions = models.add_subparsers(dest="action")
    add = actions.add_parser("add", help="check a pack and copy it into the data folder")
    add.add_argument("pack", metavar="PACK", type=Path)
    add.add_argument("--name", help="in place of the pack's own")
    actions.add_parser("remove", help="delete an added pack").add_argument("name", metavar="NAME")


def _add_training_arguments(train: argparse.ArgumentParser) -> None:
    train.add_argument("--out", metavar="PACK", type=Path, required=True)
    train.add_argument("--run", metavar="DIR", type=Path, help="for checkpoints (default PACK.run)")
    train.add_argument("--steps", type=_between(1, 10**7, int), default=6000)
    train.add_argument(
        "--minutes", type=_between(0.1, 10**5, float), help="hurry the schedule to end in this time"
    )
    train.add_argument("--encoder-blocks", type=_between(0, 12, int), default=2)
    train.add_argument(
        "--precision",
        choices=("mixed_bfloat16", "float32"),
        default="mixed_bfloat16",
        help="float32 is faster on processors without bfloat16",
    )
    train.add_argument("--seed", type=_between(0, 2**31, int), default=0)
    train.add_argument("--credit", default="", help="the data's source and licence, for the pack")
    train.add_argument(
        "--export-only", action="store_true", help="make the pack from the run's last checkpoint"
    )


def _between(low: float, high: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return kind(text)

    return number
