"""The tables of docs/papers.md: the eight models at one budget, and the `paper` recipe's shortcut.

    python -m tests.benchmarks.papers CBIS_DDSM WORK [--steps 120] [--only NAME...]

Run again with the same WORK, it goes on from where it was.
"""

import argparse
import csv
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from cad_core.curation.words import SPLITS
from cad_core.inference.pack import Pack
from cad_core.learning.catalogue import ARCHITECTURES
from cad_core.learning.evaluation.results import PATCHES, RESULT_FILE, Result

MODELS = [name for name, each in ARCHITECTURES.items() if not each.is_detector]
CHEAPEST = "scratch-cnn"
RECIPES = {
    "context": ((1, 0.6, 0.5), "--size", 100, "--normals", 2),
    "paper": ((0.15, 0.25, 0.15), "--recipe", "paper", "--size", 256, "--spacing", 0.2),
}
"""The share of each split's patients that is used, and the options of `dataset create`."""
COLUMNS = {
    "accuracy": "Accuracy, three classes",
    "auc": "Mean AUC",
    "accuracy_abnormal": "Accuracy, lesion or normal",
    "auc_abnormal": "AUC, lesion or normal",
    "auc_malignant": "AUC, benign or malignant",
}


def mammoscope(*arguments):
    command = [sys.executable, Path(__file__).parents[2] / "main.py", *arguments]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def write_subset(data, folder, shares):
    """Tables of some of each split's patients. A smaller share is part of a larger one."""
    tables = {}
    for name in ("mammograms.csv", "masses.csv"):
        with (data / name).open(newline="") as file:
            tables[name] = list(csv.DictReader(file))
    share_of = dict(zip(SPLITS, shares, strict=True))
    files = {
        row["file"]
        for row in tables["mammograms.csv"]
        if hashlib.sha256(row["patient"].encode()).digest()[0] < 256 * share_of.get(row["split"], 0)
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(r | {"file": data / r["file"]} for r in rows if r["file"] in files)


def patches(options, recipe):
    folder, (shares, *cutting) = options.work / recipe, RECIPES[recipe]
    if not (folder / "patches.h5").exists():
        shares = [share * options.share for share in shares]
        write_subset(options.data.resolve(), folder / "images", shares)
        mammoscope("dataset", "create", folder / "set", "--from", folder / "images", *cutting)
        mammoscope("dataset", "export", folder / "set", "--out", folder / "patches.h5")
    return folder / "patches.h5"


def evaluated(data, pack, name, *more):
    out = pack.with_name(f"{pack.name}.{name}")
    if not (out / RESULT_FILE).exists():
        mammoscope("evaluate", data, "--model", pack, "--split", "test", "--out", out, *more)
    return Result.read(out)


def trained(options, recipe, model):
    """The pack, and its figures on the test patches."""
    data, pack = patches(options, recipe), options.work / recipe / model
    if not pack.exists():
        scratch = [part for part in options.from_scratch if part in ARCHITECTURES[model].pretrained]
        mammoscope(
            *("train", data, "--out", pack, "--architecture", model, "--task", "three-class"),
            *("--size", 100, "--steps", options.steps),
            *(["--augmentation", "first-paper"] if recipe == "paper" else []),
            *(["--from-scratch", *scratch] if scratch else []),
        )
    return Pack.read(pack), evaluated(data, pack, PATCHES).sections[PATCHES]


def comparison_row(options, model):
    pack, section = trained(options, "context", model)
    training = pack.manifest.training
    scratch = ", ".join(training["settings"]["from_scratch"])
    return [
        ARCHITECTURES[model].title + (f" ({scratch} from scratch)" if scratch else ""),
        f"{training['parameters'] / 1e6:.2f} M",
        *map(section.shown, COLUMNS),
    ]


def shortcut_row(options, recipe):
    pack, section = trained(options, recipe, CHEAPEST)
    images = options.work / "context" / "images"
    whole = evaluated(images, pack.folder, "images", "--images", options.images).sections["mass"]
    counts = pack.manifest.training["patches"], section.counts["patches"], *whole.counts.values()
    return [
        f"`{recipe}`",
        "{:,} and {:,} patches; {} images with {} masses".format(*counts),
        *map(section.shown, ("accuracy_abnormal", "auc_abnormal")),
        *map(whole.shown, ("found_at_1", "found_at_2")),
    ]


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=120, help="of 32 patches, for each model")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--from-scratch", metavar="PART", nargs="+", default=[])
    parser.add_argument("--images", type=int, default=40, help="whole test mammograms to read")
    parser.add_argument("--share", type=float, default=1, help="of the usual numbers of patients")
    options = parser.parse_args()
    os.environ["MAMMOSCOPE_HOME"] = str(options.work / "home")
    rows = [comparison_row(options, model) for model in options.only]
    print_table(["Model", "Parameters", *COLUMNS.values()], rows)
    headings = ["Recipe", "Training and test data", *list(COLUMNS.values())[2:4]]
    headings += ["Masses found at 1 false mark an image", "At 2"]
    print_table(headings, [shortcut_row(options, recipe) for recipe in RECIPES])


if __name__ == "__main__":
    main()
