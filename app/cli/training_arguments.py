"""The arguments of `train`, `tune` and `evaluate`. Nothing heavy is imported here."""

import argparse
from pathlib import Path
from typing import get_args

from cad_core.inference.manifest import Kind
from cad_core.learning.catalogue import ARCHITECTURES, PRETRAINED, TASKS, Augmentation, Precision

_DATA = "a data set, its HDF5 export, or a folder with mammograms.csv and masses.csv"


def add_train_arguments(train: argparse.ArgumentParser) -> None:
    train.add_argument("data", metavar="DATA", type=Path, nargs="?", help=_DATA)
    train.add_argument("--out", metavar="PACK", type=Path)
    train.add_argument("--run", metavar="DIR", type=Path, help="for checkpoints (default PACK.run)")
    instead = train.add_mutually_exclusive_group()
    instead.add_argument("--resume", metavar="RUN", type=Path, help="go on with a run")
    instead.add_argument("--stop", metavar="RUN", type=Path, help="ask a run to save and stop")
    instead.add_argument("--status", metavar="RUN", type=Path, help="say how a run stands")
    instead.add_argument("--list", action="store_true", help="list architectures and presets")
    train.add_argument("--fold", choices=(*"01234", "all"), help="hold out this fold of patients")
    train.add_argument("--credit", default="", help="the data's source and licence, for the pack")
    train.add_argument(
        "--public-data",
        action="store_true",
        help="the patient ids are public: let anyone check them against the pack",
    )
    train.add_argument(
        "--export-only", action="store_true", help="make the pack from the run's best check so far"
    )
    _add_settings(train)


def add_tune_arguments(tune: argparse.ArgumentParser) -> None:
    tune.add_argument("data", metavar="DATA", type=Path, help="a data set or its HDF5 export")
    tune.add_argument(
        "--out", metavar="DIR", type=Path, required=True, help="the same for workers that share it"
    )
    tune.add_argument("--trials", metavar="N", type=int, default=25, help="for each branch")
    _add_settings(tune)


def add_evaluate_arguments(evaluate: argparse.ArgumentParser) -> None:
    evaluate.add_argument("data", metavar="DATA", type=Path, help=_DATA)
    evaluate.add_argument(
        "--split",
        choices=("train", "validation", "test"),
        help="default: validation; test for folds",
    )
    evaluate.add_argument("--out", metavar="DIR", type=Path, help="write the JSON and an HTML page")
    evaluate.add_argument("--images", metavar="N", type=int, help="read at most N whole mammograms")
    evaluate.add_argument(
        "--densities", metavar="TABLE", type=Path, help="with the columns patient and density"
    )
    evaluate.add_argument("--plot", metavar="X.png", type=Path, help="draw the curves")
    evaluate.add_argument(
        "--record", metavar="NAME", help="store the figures in the pack's manifest under this name"
    )


def _add_settings(parser: argparse.ArgumentParser) -> None:
    start = parser.add_argument_group("what to start from").add_mutually_exclusive_group()
    start.add_argument("--architecture", choices=ARCHITECTURES, help="with its default settings")
    start.add_argument("--preset", metavar="NAME", help="a paper's settings; see train --list")
    start.add_argument("--settings", metavar="X.json", type=Path, help="such as tune's best.json")
    add = parser.add_argument_group("changes to those settings").add_argument
    add("--task", choices=TASKS, help="default: the finest that the data allows")
    add("--kind", choices=get_args(Kind), help="of lesions for which the data gives none")
    add("--size", dest="size_px", metavar="PX", type=int, help="resample patches to this")
    add("--augmentation", choices=get_args(Augmentation))
    add("--balance", action=argparse.BooleanOptionalAction, help="level the training classes")
    add("--clahe", action=argparse.BooleanOptionalAction, help="equalise local contrast")
    add("--l2", metavar="RATE", type=float, help="the first paper tries 5e-5 and 1e-4")
    add("--epochs", metavar="N", type=int)
    add("--steps", metavar="N", type=int, help="in place of whole epochs")
    add("--minutes", metavar="M", type=float, help="hurry to end in this time; 0 for no limit")
    add("--patience", metavar="N", type=int, help="stop after N epochs with no gain; 0 for never")
    add("--batch", metavar="N", type=int)
    add("--learning-rate", metavar="RATE", type=float)
    add("--encoder-blocks", metavar="N", type=int)
    add("--precision", choices=get_args(Precision), help="default: what suits the hardware")
    add("--seed", metavar="N", type=int)
    add("--weights", metavar="DIR", type=Path, help="take ImageNet weights from this folder")
    add(
        "--from-scratch",
        metavar="PART",
        nargs="*",
        choices=PRETRAINED,
        help=f"do without ImageNet weights, for all parts or for some of: {', '.join(PRETRAINED)}",
    )
