import functools
import struct
import tracemalloc
import zlib

import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.fileset import FileSet
from pydicom.pixels import pixel_array

from cad_core.errors import UnreadableFile
from cad_core.imaging.dicom import file as dicom_file
from cad_core.imaging.dicom.codecs import PLUGIN
from cad_core.imaging.files import read_header, scan
from cad_core.imaging.mammogram import load
from tests.support.images import phantom, write_dicom

GREY = phantom(120, 90)[0]
DEEP = GREY.astype(np.uint16) * 16
LOSSLESS_JPEG = functools.partial(imagecodecs.jpeg_encode, lossless=True, bitspersample=12)
JPEG_2000 = functools.partial(imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=True)
SYNTAXES = {
    uid.ImplicitVRLittleEndian: None,
    uid.ExplicitVRLittleEndian: None,
    uid.DeflatedExplicitVRLittleEndian: None,
    uid.JPEGLosslessSV1: LOSSLESS_JPEG,
    uid.JPEGLossless: functools.partial(LOSSLESS_JPEG, predictor=6),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: JPEG_2000,
    uid.HTJ2KLossless: functools.partial(imagecodecs.htj2k_encode, reversible=True),
}


def pixels_of(path, frame=None):
    image = load(read_header(path), frame)
    return image.grey_scale.values[image.codes]


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_lossless_syntaxes(tmp_path, syntax):
    stack = np.stack([DEEP, DEEP[::-1]])
    path = write_dicom(tmp_path / "IM1", stack, syntax, SYNTAXES[syntax], BitsStored=12)
    assert np.array_equal([pixels_of(path, frame) for frame in (0, 1)], stack)


@pytest.mark.parametrize(
    "pixels", [GREY, DEEP, DEEP.astype(np.int16) - 900], ids=["8", "16", "signed"]
)
def test_rle(tmp_path, pixels):
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a", pixels))
    dataset.compress(uid.RLELossless)
    dataset.save_as(tmp_path / "a")
    assert np.array_equal(pixels_of(tmp_path / "a"), pixels)


def test_rle_in_colour(tmp_path):
    colours = np.dstack([GREY, GREY // 2, GREY[::-1]])
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a", GREY))
    dataset.set_pixel_data(colours, "RGB", 8)
    dataset.compress(uid.RLELossless)
    assert np.array_equal(pixel_array(dataset, decoding_plugin=PLUGIN), colours)


def test_rle_that_was_padded_before_it_was_packed(tmp_path):
    odd = DEEP[:49, :51]
    planes = (each.astype(np.uint8).tobytes() + b"\0" for each in np.divmod(odd, 256))
    high, low = map(imagecodecs.packbits_encode, planes)
    stream = struct.pack("<16L", 2, 64, 64 + len(high), *[0] * 13) + high + low
    path = write_dicom(tmp_path / "a", odd, uid.RLELossless, lambda _: stream)
    assert np.array_equal(pixels_of(path), odd)


@pytest.mark.parametrize("short", [0, 1])
def test_rle_with_a_short_segment_is_refused(tmp_path, short):
    segments = [imagecodecs.packbits_encode(bytes(DEEP.size - 9 * (n == short))) for n in (0, 1)]
    stream = struct.pack("<16L", 2, 64, 64 + len(segments[0]), *[0] * 13) + b"".join(segments)
    path = write_dicom(tmp_path / "a", DEEP, uid.RLELossless, lambda _: stream)
    assert "ends early" in cause_of(path)


def test_signed_jpeg_2000_and_big_endian(tmp_path):
    signed = DEEP.astype(np.int16) - 900
    assert np.array_equal(
        pixels_of(write_dicom(tmp_path / "a", signed, uid.JPEG2000, JPEG_2000)), signed
    )
    big = write_dicom(tmp_path / "b", DEEP.astype(">u2"), uid.ExplicitVRBigEndian)
    assert np.array_equal(pixels_of(big), DEEP)


@pytest.mark.parametrize(
    ("syntax", "pixels", "bits"),
    [(uid.JPEGBaseline8Bit, GREY, 8), (uid.JPEGExtended12Bit, DEEP, 12)],
)
def test_lossy_jpeg(tmp_path, syntax, pixels, bits):
    encode = functools.partial(imagecodecs.jpeg_encode, level=98, bitspersample=bits)
    path = write_dicom(tmp_path / "a", pixels, syntax, encode, BitsStored=bits)
    assert np.abs(pixels_of(path) - pixels).mean() < 2
    assert "Lossy" in read_header(path).labels


def test_dicom_without_preamble(tmp_path):
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a", DEEP))
    del dataset.file_meta
    dataset.preamble = None
    dataset.save_as(tmp_path / "a", implicit_vr=True)
    assert np.array_equal(pixels_of(tmp_path / "a"), DEEP)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("pixels", [GREY, DEEP], ids=["8", "16"])
def test_pictures_keep_their_depth(tmp_path, suffix, pixels):
    Image.fromarray(pixels).save(path := tmp_path / f"ä 乳.{suffix}")
    assert np.array_equal(pixels_of(path), pixels)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_grey_saved_as_colour(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(load(read_header(tmp_path / "a.png")).grey, GREY)


def test_folders_pass_over_what_is_not_an_image(tmp_path):
    image = write_dicom(tmp_path / "deep" / "er" / "1.2.840.5")
    report = pydicom.dcmread(image)
    report.SOPClassUID = uid.ComprehensiveSRStorage
    del report[0x00280000:]
    report.save_as(tmp_path / "report.dcm", enforce_file_format=True)
    for name in ("notes.txt", "README", "._1.dcm", "P2 notes"):
        (tmp_path / name).write_text("P2 was seen")
    (tmp_path / "LOCKFILE").touch()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    found = scan([tmp_path, image])
    assert ([header.path for header in found.headers], found.errors) == ([image], [])
    assert "not a DICOM" in str(scan([tmp_path / "notes.txt"]).errors[0])


def test_dicomdir(tmp_path):
    needed = {"StudyDate": "20200101", "StudyTime": "10", "StudyID": "1", "SeriesNumber": 1}
    files = FileSet()
    for number in (1, 2):
        files.add(
            write_dicom(tmp_path / "a", InstanceNumber=number, SeriesInstanceUID="1.5", **needed)
        )
    files.write(tmp_path / "cd")
    for path in (tmp_path / "cd", tmp_path / "cd" / "DICOMDIR"):
        found = scan([path])
        assert (len(found.headers), found.errors) == (2, [])
    found.headers[0].path.unlink()
    found = scan([tmp_path / "cd" / "DICOMDIR"])
    assert (len(found.headers), len(found.errors)) == (1, 1)


def cause_of(path):
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableFile) as caught:
            load(read_header(path))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)
    return caught.value.cause


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_dicom_cut_anywhere_is_truncated(tmp_path, syntax):
    whole = write_dicom(tmp_path / "a.dcm", DEEP, syntax, SYNTAXES[syntax]).read_bytes()
    for length in (*range(1, 700, 7), len(whole) // 2, len(whole) - 20):
        (tmp_path / "a.dcm").write_bytes(whole[:length])
        assert "truncated" in cause_of(tmp_path / "a.dcm"), length


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "pgm"])
def test_truncated_picture(tmp_path, suffix):
    Image.fromarray(GREY).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in cause_of(path)


def test_empty_and_missing(tmp_path):
    (tmp_path / "a.dcm").touch()
    assert cause_of(tmp_path / "a.dcm") == "the file is empty"
    assert "no such file" in cause_of(tmp_path / "b.dcm")


@pytest.mark.parametrize(
    "syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000, uid.RLELossless]
)
def test_undecodable(tmp_path, syntax):
    path = write_dicom(tmp_path / "a", DEEP, syntax, lambda _: b"rubbish" * 20 + b"\xff\xd9")
    assert "cannot be decoded" in cause_of(path)


def test_stream_that_ends_early_or_lies_about_its_size(tmp_path):
    stream = bytes(LOSSLESS_JPEG(DEEP))
    huge = stream.replace(struct.pack(">HH", *DEEP.shape), struct.pack(">HH", 60000, 60000), 1)
    for bad in (stream[: len(stream) // 2], huge):
        path = write_dicom(tmp_path / "a", DEEP, uid.JPEGLosslessSV1, lambda _, bad=bad: bad)
        assert "cannot be decoded" in cause_of(path)


def test_absurd_sizes(tmp_path, monkeypatch):
    assert "too large" in cause_of(write_dicom(tmp_path / "a", Rows=60000, Columns=60000))
    assert "too large" in cause_of(write_dicom(tmp_path / "a", NumberOfFrames=10**6))
    assert "truncated" in cause_of(write_dicom(tmp_path / "a", Rows=12000, Columns=12000))
    Image.fromarray(GREY).save(png := tmp_path / "a.png")
    start = b"IHDR" + struct.pack(">II", 10**5, 10**5) + png.read_bytes()[24:29]
    content = png.read_bytes()
    png.write_bytes(content[:12] + start + struct.pack(">I", zlib.crc32(start)) + content[33:])
    assert "too large" in cause_of(png)
    monkeypatch.setattr(dicom_file, "MAX_INFLATED_BYTES", 2**20)
    bomb = write_dicom(
        tmp_path / "a", np.zeros((2000, 2000), "u2"), uid.DeflatedExplicitVRLittleEndian
    )
    assert "too large" in cause_of(bomb)


def test_random_damage_never_escapes_as_another_error(tmp_path):
    rng = np.random.default_rng(0)
    whole = write_dicom(tmp_path / "a.dcm", DEEP, WindowCenter=9, WindowWidth=99).read_bytes()
    outcomes = set()
    for _ in range(300):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(132, 650, 3)] = rng.integers(256, size=3)
        (tmp_path / "a.dcm").write_bytes(damaged.data)
        try:
            outcomes.add(load(read_header(tmp_path / "a.dcm")).grey.dtype)
        except UnreadableFile:
            outcomes.add("refused")
    assert outcomes == {np.dtype("uint8"), "refused"}
