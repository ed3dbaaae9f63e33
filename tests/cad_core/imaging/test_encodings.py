"""The same picture, saved in the less usual ways."""

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from tests.support.images import phantom, write_dicom
from tests.support.reports import output_of

GREY = phantom(300, 200)[0]


@pytest.mark.parametrize("encoder", ["dcmcjpeg", "dcmcjpls", "JPEG 2000"])
@pytest.mark.parametrize("photometric", ["RGB", "YBR_FULL"])
def test_lossless_colour_in_fragments(tmp_path, encoder, photometric):
    dataset = pydicom.dcmread(path := write_dicom(tmp_path / "a", GREY))
    dataset.SamplesPerPixel, dataset.PlanarConfiguration = 3, 0
    dataset.PhotometricInterpretation = photometric
    colours = convert_color_space(np.dstack([GREY] * 3), "RGB", photometric)
    if encoder == "JPEG 2000":
        stream = imagecodecs.jpeg2k_encode(colours, 0, codecformat="j2k", mct=False)
        dataset.PixelData = encapsulate([bytes(stream)], 3, has_bot=False)
        dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
        dataset.save_as(path)
    else:
        dataset.PixelData = colours.tobytes()
        dataset.save_as(tmp_path / "plain")
        assert output_of(encoder, "+fs", "2", "-ot", tmp_path / "plain", path)[0] == 0
    mammogram = load(read_header(path))
    assert np.array_equal(mammogram.codes, GREY)
    assert mammogram.coloured_share == 0


def test_stored_bits_at_the_top_of_the_word(tmp_path):
    values = GREY.astype(np.uint16) * 16
    path = write_dicom(tmp_path / "a", values << 4, BitsStored=12, HighBit=15)
    assert np.array_equal(load(read_header(path)).codes, values)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_grey_saved_as_16_bit_rgb_keeps_its_depth(tmp_path, name):
    values = GREY.astype(np.uint16) * 16
    cv2.imwrite(str(tmp_path / name), np.dstack([values] * 3))
    mammogram = load(read_header(tmp_path / name))
    assert np.array_equal(mammogram.codes, values)
    assert (mammogram.grey.max(), mammogram.coloured_share) == (255, 0)


def test_a_tiff_turned_by_its_orientation_tag(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.tif", tiffinfo={274: 6})
    assert np.array_equal(load(read_header(tmp_path / "a.tif")).codes, np.rot90(GREY, -1))


def test_a_name_that_has_only_an_ideographic_spelling(tmp_path):
    path = write_dicom(tmp_path / "a", SpecificCharacterSet="GB18030", PatientName="=王^小东")
    assert read_header(path).patient.name == "王, 小东"
