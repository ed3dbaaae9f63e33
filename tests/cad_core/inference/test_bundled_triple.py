"""The bundled triple CNN on real tissue, with and without specks painted into it."""

import cv2
import numpy as np
import pytest

from cad_core.imaging.files import read_header, scan
from cad_core.imaging.mammogram import load
from cad_core.imaging.samples import sample_exams
from cad_core.inference.analysis import analyze
from cad_core.inference.pack import find_pack
from cad_core.inference.runner import Runner
from cad_core.patches.mask import find_breast
from tests.support.images import write_dicom

SIDE_PX, CLUSTER_PX = 800, np.array([260, 480])


@pytest.fixture(scope="module")
def tissue():
    grey = load(scan(sample_exams()[1:]).headers[0]).grey
    depth = cv2.distanceTransform(np.pad(find_breast(grey).at_size(*grey.shape), 1), cv2.DIST_C, 3)
    y, x = np.subtract(np.unravel_index(depth.argmax(), depth.shape), SIDE_PX // 2)
    return grey[y : y + SIDE_PX, x : x + SIDE_PX]


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    runner = Runner(find_pack("triple"), "cpu")

    def shown(pixels, mm, **attributes):
        path = write_dicom(tmp_path_factory.mktemp("view") / "a.dcm", pixels, **attributes)
        image = load(read_header(path))
        analysis = analyze(image, find_breast(image.grey), runner, runner.pack.manifest, mm)
        assert "calcification" in analysis.kinds
        return [each for each in analysis.findings if each.shown and each.kind == "calcification"]

    return shown


def test_it_is_small_and_no_worse_than_its_best_branch():
    pack = find_pack("triple")
    assert sum(path.stat().st_size for path in pack.folder.iterdir()) < 85e6
    masses = pack.manifest.results["validation"]
    best = max(each["found_at_2"] for each in masses["by_branch"].values())
    assert len(masses["by_branch"]) == 3
    assert masses["found_at_2"] >= max(0.75, best - 0.01)


def test_plain_tissue_has_no_mark(tissue, marks):
    assert marks(tissue, 0.05) == []


@pytest.mark.parametrize("change", ["none", "mirrored", "monochrome1", "half size"])
def test_a_cluster_is_marked_where_it_is(tissue, marks, change):
    specks = np.zeros(tissue.shape, np.uint8)
    for point in np.random.default_rng(0).normal(CLUSTER_PX, 35, (12, 2)):
        cv2.circle(specks, point.astype(int).tolist(), 3, 30, cv2.FILLED)
    grey = cv2.add(tissue, cv2.GaussianBlur(specks, (0, 0), 1.5))
    pixels, mm, place_px, attributes = {
        "none": (grey, 0.05, CLUSTER_PX, {}),
        "mirrored": (grey[:, ::-1], 0.05, abs(CLUSTER_PX - (SIDE_PX, 0)), {}),
        "monochrome1": (255 - grey, 0.05, CLUSTER_PX, {"PhotometricInterpretation": "MONOCHROME1"}),
        "half size": (cv2.pyrDown(grey), 0.1, CLUSTER_PX / 2, {}),
    }[change]
    (mark,) = marks(pixels, mm, **attributes)
    assert mark.box_px.contains(*place_px)
