"""The actions of `mammoscope dataset` and their arguments. Nothing heavy is imported here."""

import argparse
import re
from pathlib import Path

from cad_core.curation.recipe import METHODS, SIZES_PX

_ACTIONS = {
    "create": "cut patches from mammograms; on an existing data set, add to it",
    "build": "finish cutting after a stop, or after a mask's threshold was changed",
    "status": "count patches and verdicts, and check the source files",
    "audit": "look for leaks, imbalance, uneven exclusion and shortcuts",
    "export": "write HDF5 or TIFF folders, with a table of patches and a data sheet",
    "package": "write a de-identified copy for a reader on another workstation",
    "verdicts": "write the verdict file that goes back to the data set's owner",
    "merge": "take in verdict files",
    "release": "let held-back images be exported, once you have looked at them",
    "relink": "find source files again in the folder that they moved to",
}


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_subparsers(dest="action", required=True, title="actions", prog=parser.prog)
    actions = {
        name: group.add_parser(name, help=purpose, description=purpose)
        for name, purpose in _ACTIONS.items()
    }
    for action in actions.values():
        action.add_argument("dataset", metavar="DATASET", type=Path, help="the data set's folder")
    _add_creation_arguments(actions["create"])
    for name, out in (("export", "X.h5|FOLDER"), ("package", "FOLDER"), ("verdicts", "X.verdicts")):
        actions[name].add_argument("--out", metavar=out, type=Path, required=True)
    for flag, purpose in (
        ("--balance", "level the training classes with flipped and rotated copies"),
        ("--reviewed-only", "leave out patches that nobody has judged"),
        ("--two-classes", "normal and abnormal only"),
    ):
        actions["export"].add_argument(flag, action="store_true", help=purpose)
    actions["audit"].add_argument("--json", action="store_true", help="print JSON")
    actions["audit"].add_argument("--plot", metavar="X.svg", type=Path, help="draw the charts")
    actions["verdicts"].add_argument("--reader", metavar="NAME", help="default: all readers")
    actions["merge"].add_argument("files", metavar="FILE", type=Path, nargs="+")
    actions["release"].add_argument("files", metavar="IMAGE", type=Path, nargs="+")
    actions["relink"].add_argument("folder", metavar="FOLDER", type=Path)


def _add_creation_arguments(create: argparse.ArgumentParser) -> None:
    create.add_argument(
        "--from",
        dest="source",
        metavar="PATH",
        type=Path,
        required=True,
        help="a folder of mammograms, or a table that lists them",
    )
    create.add_argument("--recipe", dest="method", choices=METHODS, help="default: context")
    create.add_argument(
        "--size",
        dest="size_px",
        type=int,
        choices=SIZES_PX,
        help="default: 256; 100 gives 30 mm windows in five classes",
    )
    create.add_argument(
        "--spacing", dest="spacing_mm", metavar="MM", type=float, help="resample to this pixel size"
    )
    create.add_argument(
        "--normals", metavar="N", type=int, help="normal patches for each lesion patch (default 4)"
    )
    create.add_argument(
        "--shares", metavar="80/10/10", type=_shares, help="training, validation and test patients"
    )
    create.add_argument("--crops", action="store_true", help="use the ready-made lesion crops")
    create.add_argument("--labels", metavar="0=normal,...", default="", help="your words' meanings")
    create.add_argument("--all-normal", action="store_true", help="unlabelled images are normal")
    create.add_argument("--preview", action="store_true", help="print the counts; write nothing")


def _shares(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d*/\d+/\d+", text):
        raise argparse.ArgumentTypeError(f"{text} is not three whole numbers, such as 80/10/10")
    return tuple(map(int, text.split("/")))
