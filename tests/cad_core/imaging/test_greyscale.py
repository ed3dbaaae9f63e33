import subprocess

import cv2
import numpy as np
import pydicom
import pytest

from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.mammogram import load
from cad_core.imaging.pyramid import Pyramid
from tests.support.images import item, write_dicom

RAMP = np.array([[0, 1000, 2000, 3000, 4000]], np.uint16)


@pytest.fixture
def opened(tmp_path):
    def open_with(pixels=RAMP, frame=None, **attributes):
        return load(read_header(write_dicom(tmp_path / "a.dcm", pixels, **attributes)), frame)

    return open_with


def lut(first, entries, name=None, bits=8):
    dataset = item(LUTExplanation=name)
    dataset.add_new("LUTDescriptor", "US", [len(entries), first % 65536, bits])
    dataset.add_new("LUTData", "OW", np.array(entries, "<u2").tobytes())
    return dataset


def test_rescale_comes_before_the_window(opened):
    image = opened(RescaleSlope=2, RescaleIntercept=-2000, WindowCenter=2000.5, WindowWidth=4001)
    assert image.grey.tolist() == [[0, 0, 128, 255, 255]]


@pytest.mark.parametrize("shape", [None, "INVERSE"])
def test_monochrome1_is_inverted_once_after_the_window(opened, shape):
    image = opened(
        PhotometricInterpretation="MONOCHROME1",
        PresentationLUTShape=shape,
        WindowCenter=1000.5,
        WindowWidth=2001,
    )
    assert image.grey.tolist() == [[255, 128, 0, 0, 0]]


def test_first_lut_is_the_default_and_all_are_offered(opened):
    image = opened(
        VOILUTSequence=[lut(1999, [10, 77, 200], "NORMAL"), lut(0, [0, 255], "HARDER")],
        WindowCenter=[2000, 100],
        WindowWidth=[4000, 50],
        WindowCenterWidthExplanation=["WIDE", "NARROW"],
    )
    assert image.grey.tolist() == [[10, 10, 77, 200, 200]]
    names = [window.name for window in image.grey_scale.windows]
    assert names == ["Normal (LUT)", "Harder (LUT)", "Wide", "Narrow", "Full range", "Tissue"]


def test_dragging_a_lut_keeps_its_shape(opened):
    window = opened(VOILUTSequence=[lut(0, np.arange(100) ** 2 // 39)]).grey_scale.windows[0]
    moved = window.adjusted(shift=1, widening=2)
    places = np.linspace(-0.6, 0.6, 30)
    assert moved.brightness(moved.center + places * moved.width) == pytest.approx(
        window.brightness(window.center + places * window.width)
    )


def test_signed_pixels_and_lut(opened):
    pixels = np.array([[-2000, -2, -1, 0, 2000]], np.int16)
    assert opened(pixels, VOILUTSequence=[lut(-2, [5, 100, 250])]).grey.tolist() == [
        [5, 5, 100, 250, 250]
    ]


def test_sigmoid(opened):
    image = opened(WindowCenter=2000, WindowWidth=4000, VOILUTFunction="SIGMOID")
    assert image.grey.tolist() == [[30, 69, 128, 186, 225]]


def test_padding_stays_black_and_out_of_automatic_windows(opened):
    image = opened(PixelPaddingValue=0, PixelPaddingRangeLimit=1000)
    assert image.grey.tolist() == [[0, 0, 0, 128, 255]]
    assert image.grey_scale.table(invert=True)[image.codes].tolist() == [[0, 0, 255, 128, 0]]


def test_each_frame_has_its_own_window(opened):
    groups = [
        item(FrameVOILUTSequence=[item(WindowCenter=center, WindowWidth=2)])
        for center in (500, 3500)
    ]
    stack = np.stack([RAMP, RAMP])
    greys = [opened(stack, frame, PerFrameFunctionalGroupsSequence=groups).grey for frame in (0, 1)]
    assert [np.count_nonzero(grey) for grey in greys] == [4, 1]


@pytest.mark.parametrize("zoom", [0.11, 0.25, 0.34, 0.55])
def test_shrinking_never_drops_a_speck(opened, zoom):
    pixels = np.zeros((1500, 1500), np.uint16)
    pixels[50::101, 50::101] = 60000
    view = Pyramid(opened(pixels)).screenful(
        np.diag([zoom, zoom, 1]), Orientation(), Box(0, 0, 900, 900)
    )
    count, _, _, centers = cv2.connectedComponentsWithStats(np.uint8(view.codes > 0))
    assert count - 1 == np.count_nonzero(pixels)
    assert centers[1] == pytest.approx(50 * zoom, abs=1.5)


def test_shrunk_padding_leaves_no_bright_rim(opened):
    pixels = np.full((1200, 1200), 4000, np.uint16)
    pixels[:, 601:] = 0
    attributes = {"PixelPaddingValue": 0, "WindowCenter": 2000, "WindowWidth": 4000}
    image = opened(pixels, PhotometricInterpretation="MONOCHROME1", **attributes)
    view = Pyramid(image).screenful(np.diag([0.2, 0.2, 1]), Orientation(), Box(0, 0, 300, 300))
    assert view.grey(image.grey_scale.table()).max() < 20


def test_agrees_with_dcmtk(data, tmp_path):
    paths = [path for path in (data / "dicom").iterdir() if "tomosynthesis" not in path.name]
    assert paths
    for path in paths:
        dataset = pydicom.dcmread(path, stop_before_pixels=True)
        voi = ["+Wi", "1"] if "WindowCenter" in dataset else ["+Wm"]
        voi = ["+Wl", "1"] if "VOILUTSequence" in dataset else voi
        subprocess.run(["dcmj2pnm", "+on", "-O", *voi, path, tmp_path / "a.png"], check=True)
        image = load(read_header(path))
        difference = cv2.absdiff(image.grey, cv2.imread(tmp_path / "a.png", 0))
        assert difference[~image.grey_scale.padding[image.codes]].mean() < 1, path.name
