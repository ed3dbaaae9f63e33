"""How early the hints bring bad patches up, and how often a painted name gets out.

python -m tests.benchmarks.hints DATA, where DATA holds cbis-ddsm/ and cdd-cesm/. With `train`
after it, the films are those that the thresholds were chosen on.
"""

import csv
import sys
from collections import Counter
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from cad_core.curation.canvas import prepare, source_header
from cad_core.curation.cases import SPLITS, read_cases
from cad_core.curation.recipe import Recipe
from cad_core.curation.sources.source import Source
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import Mammogram, load
from cad_core.imaging.samples import sample_exams
from cad_core.patches import hints
from cad_core.patches.grid import tile_grid
from cad_core.patches.mask import find_breast
from tests.support.faults import FAULTS, paint_name

SIZE_PX = 256
LABELS = ("model_labelled_tuning_tiles.csv", "model_labelled_unseen_tiles.csv")
"""Tuning on the unseen ones would spoil the manual's figure."""
NAMES = (
    "Haddad, Yara",
    "YU MIN",
    "de la Cruz P.",
    "NOVAK^ILKA",
    "Brown 23.07.61",
    "lina rossi",
    "Oh J",
    "Vy Le",
)
"""None of them was used in tuning the search."""


def sources(data, split):
    return [
        Source(str(case.path), size_mm=case.size_mm)
        for case in read_cases(data / "cbis-ddsm", split)
    ]


def sample_sources():
    return [Source(str(file)) for exam in sample_exams() for file in sorted(exam.rglob("*.dcm"))]


@lru_cache(1)
def _tiles(file, size_mm):
    source = Source(file, size_mm=size_mm)
    mammogram = load(source_header(source))
    canvas = prepare(source, mammogram, mask := find_breast(mammogram.grey), Recipe())
    grey = canvas.table[canvas.codes] * (canvas.breast > 0)
    return (
        grey,
        canvas.breast,
        [e.box_px for e in tile_grid(grey, mask, SIZE_PX) if not e.rejection],
    )


def boxes(source):
    return _tiles(source.file, source.size_mm)[2]


def tile(source, box):
    parts = (each[box.slices] for each in _tiles(source.file, source.size_mm)[:2])
    return tuple(np.pad(e, [(0, SIZE_PX - side) for side in e.shape]) for e in parts)


def strengths(tiles):
    records = np.array(
        [hints.measure(*each) for each in tiles], [(n, "f4") for n in hints.Measures._fields]
    )
    return hints.strengths(records, np.zeros(len(tiles), bool))


def report(title, tiles, faults):
    faults = np.array(faults)
    order = np.argsort(-strengths(tiles).max(1), kind="stable")
    early, bad = Counter(faults[order[: len(order) // 5]]), Counter(faults[faults != ""])
    found = sum(early[name] for name in bad)
    print(
        f"{title}: {found} of {bad.total()} bad ({found / bad.total():.1%}) in the first 20% of"
        f" {len(tiles)}; " + ", ".join(f"{name} {early[name]}/{n}" for name, n in bad.items())
    )


def planted(title, chosen, each_image, random):
    tiles = [tile(s, box) for s in chosen for box in boxes(s)[:: 1 + len(boxes(s)) // each_image]]
    faults = [""] * len(tiles)
    for number, index in enumerate(random.permutation(len(tiles))[: len(tiles) // 20]):
        fault, (grey, breast) = FAULTS[number % len(FAULTS)], tiles[index]
        breast = breast if fault.__name__ != "emptiness" else None
        grey = np.ascontiguousarray(fault(grey, random))
        breast = (grey > 0) * np.uint8(255) if breast is None else breast
        tiles[index], faults[index] = (grey * (breast > 0), breast), fault.__name__
    report(f"Planted faults, {title}", tiles, faults)


def looked_at(data, labels):
    known = {Path(each.file).name: each for split in SPLITS for each in sources(data, split)}
    known |= {f"{Path(e.file).parent.name}/{Path(e.file).name}": e for e in sample_sources()}
    with Path(__file__).with_name(labels).open(newline="") as file:
        rows = list(csv.DictReader(file))
    places = [(known[r["image"]], Box(int(r["x"]), int(r["y"]), SIZE_PX, SIZE_PX)) for r in rows]
    report(labels, [tile(*each) for each in places], [r["fault"] for r in rows])


def bright_objects(title, tiles):
    metal = strengths(tiles)[:, list(hints.Hint).index(hints.Hint.OBJECT)] >= hints.WORTH_SAYING
    print(f"{title} called bright objects: {metal.sum()} of {len(tiles)}")


def calcifications(data, split):
    tiles = []
    for file in sorted((data / "cbis-ddsm" / "crops").glob(f"Calc-{split[:2].title()}*")):
        grey = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        y, x = (max(0, (side - SIZE_PX) // 2) for side in grey.shape)
        grey = np.ascontiguousarray(grey[y : y + SIZE_PX, x : x + SIZE_PX])
        tiles.append((grey, np.full_like(grey, 255)))
    bright_objects("Calcification crops", tiles)


def names(title, chosen, tries, random):
    escaped = held_clean = 0
    for source in chosen:
        clean = load(source_header(source))
        held_clean += bool(prepare(source, clean, mask := find_breast(clean.grey), Recipe()).held)
        for _ in range(tries):
            grey, painted = paint_name(
                clean.grey,
                mask.at_size(*clean.grey.shape),
                random.choice(NAMES),
                *random.uniform((0.015, 0.05, 0.1), (0.05, 0.8, 0.9)),
            )
            marked = Mammogram(clean.header, grey, clean.grey_scale)
            canvas = prepare(source, marked, find_breast(grey), Recipe())
            leaves = cv2.resize(canvas.breast, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
            escaped += not canvas.held and leaves[painted].any()
    print(
        f"{tries} names across the skin line of each of {len(chosen)} {title}: {escaped} neither"
        f" blanked nor held back. Held back with no name: {held_clean}"
    )


if __name__ == "__main__":
    data, random = Path(sys.argv[1]), np.random.default_rng(0)
    split = sys.argv[2] if sys.argv[2:] else "test"
    planted("reduced films", sources(data, split)[:361], 8, random)
    full_size = [Source(str(file)) for file in sorted((data / "cbis-ddsm" / "full-size").iterdir())]
    planted("full-size films", sample_sources() if split == "test" else full_size, 200, random)
    names("films", sources(data, split)[:300:3], 3, random)
    digital = [Source(str(file)) for file in sorted((data / "cdd-cesm" / "images").iterdir())]
    names("digital views", digital, 20, random)
    bright_objects("Digital tiles", [tile(each, box) for each in digital for box in boxes(each)])
    calcifications(data, split)
    if split == "test":
        for each in LABELS:
            looked_at(data, each)
