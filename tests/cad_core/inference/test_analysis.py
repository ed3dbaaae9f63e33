"""The bundled model on a real mammogram."""

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from cad_core.imaging.files import read_header, scan
from cad_core.imaging.mammogram import load
from cad_core.imaging.samples import sample_exams
from cad_core.inference.analysis import analyze
from cad_core.inference.scope import excluded_by_content
from cad_core.patches.mask import find_breast
from tests.support.images import phantom, write_dicom, write_view


@pytest.fixture(scope="module")
def read(runner):
    def read_file(path, given_mm=None):
        image = load(read_header(path))
        return analyze(image, find_breast(image.grey), runner, runner.pack.manifest, given_mm)

    return read_file


@pytest.fixture(scope="module")
def film(read):
    header = next(each for each in scan(sample_exams()[1:]).headers if each.title == "LCC")
    return load(header).grey, read(header.path)


def test_a_rendered_png_gives_the_same_findings(read, film, tmp_path):
    cv2.imwrite(tmp_path / "a.png", film[0])
    assert read(tmp_path / "a.png").findings == film[1].findings


@pytest.mark.parametrize("change", ["mirrored", "monochrome1", "12 bits", "half size"])
def test_findings_stay_put(read, film, tmp_path, change):
    grey, original = film
    rows, columns = grey.shape
    pixels, attributes, back = {
        "mirrored": (grey[:, ::-1], {}, lambda x, y: (columns - x, y)),
        "monochrome1": (255 - grey, {"PhotometricInterpretation": "MONOCHROME1"}, None),
        "12 bits": (grey.astype(np.uint16) * 16, {"BitsStored": 12}, None),
        "half size": (cv2.resize(grey, (columns // 2, rows // 2)), {}, lambda x, y: (2 * x, 2 * y)),
    }[change]
    best = read(write_dicom(tmp_path / "a.dcm", pixels, **attributes)).findings[0]
    expected = original.findings[0]
    assert (back(best.x, best.y) if back else (best.x, best.y)) == pytest.approx(
        (expected.x, expected.y), abs=40
    )
    assert best.score == pytest.approx(expected.score, abs=0.08)


def test_scale_comes_from_the_file_then_the_user_then_is_assumed(read, tmp_path):
    stated, silent = write_view(tmp_path / "a"), write_view(tmp_path / "b", ImagerPixelSpacing=None)
    sources = [read(*call).spacing.source for call in ((stated, 0.3), (silent, 0.3), (silent,))]
    assert sources == ["Imager Pixel Spacing", "given", "assumed"]


def test_test_patterns_are_refused_and_no_real_mammogram_is(data):
    def is_refused(path):
        image = load(read_header(path))
        return bool(excluded_by_content(image, find_breast(image.grey)))

    real = [*data.glob("cdd-cesm/images/*"), *data.glob("breast-masks/images/*")]
    for patient in (
        "00328",
        "00495",
        "00596",
        "00799",
        "01146",
        "01440",
        "01471",
        "01536",
    ):  # odd but real
        real += data.glob(f"cbis-ddsm/crops/*_P_{patient}_*")
    assert {*map(is_refused, data.glob("dicom/voi-pattern-*"))} == {True}
    assert {*map(is_refused, real)} == {False}


def test_summary_says_what_was_not_sought(read, tmp_path):
    Image.fromarray(phantom(mass=False)[0]).save(tmp_path / "a.png")
    assert read(tmp_path / "a.png").summary == "No masses marked; calcifications not examined"


@pytest.mark.parametrize(
    "attributes",
    [
        {"PresentationIntentType": "FOR PROCESSING"},
        {"EstimatedRadiographicMagnificationFactor": 1.8},
        {"BreastImplantPresent": "YES"},
        {"Modality": "MR"},
        {"ImagerPixelSpacing": [1.9, 1.9]},
    ],
)
def test_out_of_scope_by_header(read, tmp_path, attributes):
    analysis = read(write_view(tmp_path / "a.dcm", **attributes))
    assert analysis.summary.startswith("Not scored: ")
    assert not analysis.findings


@pytest.mark.parametrize(
    "make",
    [
        skimage.data.astronaut,
        skimage.data.camera,
        skimage.data.page,
        skimage.data.gravel,
        skimage.data.checkerboard,
        lambda: np.zeros((900, 600), np.uint8),
        lambda: np.random.default_rng(0).integers(256, size=(1800, 1200), dtype=np.uint8),
        lambda: 255 - phantom()[0],
        lambda: phantom(60, 40)[0],
    ],
)
def test_out_of_scope_by_content(read, tmp_path, make):
    Image.fromarray(make()).save(tmp_path / "a.png")
    assert read(tmp_path / "a.png").out_of_scope
