"""Made-up collections of mammograms, and data sets built from them."""

import cv2
import numpy as np

from cad_core.curation.building import build
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.log import LOG_NAME, DecisionLog, data_folder
from cad_core.curation.recipe import Recipe
from cad_core.curation.review import Review
from cad_core.curation.sources.find import find_sources
from cad_core.curation.sources.source import Options
from cad_core.imaging.geometry import Box
from cad_core.learning.tfrecords import read_records

ROWS, COLUMNS = 1200, 800
MASS = Box(160, 416, 80, 80)
HEADINGS = "file,patient,label,kind,x,y,width,height,spacing_mm"


def breast(seed=0, mass=MASS, rows=ROWS, columns=COLUMNS):
    """A large 8-bit breast with grain, quick to make, and with its chest wall on the left."""
    random = np.random.default_rng(seed)
    y, x = np.ogrid[: rows // 8, : columns // 8]
    radius = np.hypot(8 * x / (0.9 * columns), (8 * y - 0.5 * rows) / (0.47 * rows))
    texture = cv2.GaussianBlur(random.normal(0, 40, radius.shape), (0, 0), 1.5)
    small = (130 + texture) * np.clip(1 - radius**2, 0, 1) ** 0.25
    grey = cv2.resize(small.clip(0, 200).astype(np.uint8), (columns, rows))
    grey += random.integers(0, 6, grey.shape, np.uint8) * (grey > 0)
    if mass:
        lump = cv2.circle(grey * 0, tuple(map(round, mass.center)), mass.width // 2, 40, -1)
        grey += cv2.blur(lump, (15, 15))
    return grey


def write_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)
    return path


def write_collection(folder, patients=range(12)):
    """A view for each patient: normal, benign and malignant in turn. Every name says Secret."""
    lines = [HEADINGS]
    for number in patients:
        label = ("normal", "benign", "malignant")[number % 3]
        mass = None if label == "normal" else MASS
        write_picture(folder / f"Secret{number}_L_CC.png", breast(number, mass))
        box = "mass," + ",".join(map(str, mass)) if mass else ",,,,"
        lines.append(f"Secret{number}_L_CC.png,Secret {number},{label},{box},0.1")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder


def own_log(reader=None):
    return DecisionLog(data_folder() / LOG_NAME, reader)


def find(path, **options):
    return find_sources(path, Options(**options), read_records)


def create(folder, source, recipe=None, **options):
    dataset = DataSet.create(folder, recipe or Recipe())
    dataset.add(find(source, **options).sources)
    assert build(dataset, own_log()) == []
    return dataset


def review_of(dataset, log=None):
    return Review(Contents(dataset), log or own_log())


def all_pixels(contents):
    return np.array([pixels.codes for _, pixels in contents.pixels(range(len(contents)))])
