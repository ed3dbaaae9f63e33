"""A known picture is saved in each form that Mammoscope reads, and must come back."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from pydicom import dcmwrite, uid
from pydicom.encaps import encapsulate

from app.self_test.images import new_image
from app.self_test.outcome import Check, expect
from cad_core.imaging.dicom.codecs import SYNTAXES
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.imaging.pictures import write_png

_DEEP = np.add.outer(np.arange(64) * 40, np.arange(48) * 30).astype(np.uint16)
_SHALLOW = (_DEEP >> 4).astype(np.uint8)
_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless)
_LOSSY_ERROR = 4


def checks(folder: Path) -> Iterator[Check]:
    for syntax in (*uid.UncompressedTransferSyntaxes, *SYNTAXES):
        yield f"Decoding {syntax.keyword}", partial(_check_syntax, folder / syntax, syntax)
    yield "Decoding PNG, TIFF, PGM and JPEG", partial(_check_pictures, folder)
    yield "Writing PNG", partial(_check_writing, folder / "written.png")


def _check_syntax(path: Path, syntax: uid.UID) -> None:
    pixels = _SHALLOW if syntax == uid.JPEGBaseline8Bit else _DEEP
    image = new_image(pixels)
    if syntax == uid.RLELossless:
        image.compress(syntax, encoding_plugin="pydicom")
    elif syntax.is_compressed:
        image.PixelData = encapsulate([bytes(_encode(pixels, syntax))])
    elif not syntax.is_little_endian:
        image.PixelData = pixels.byteswap().tobytes()
    image.file_meta.TransferSyntaxUID = syntax
    dcmwrite(path, image, enforce_file_format=True)
    _expect_pixels(path, pixels, syntax in _LOSSY)


def _encode(pixels: np.ndarray, syntax: uid.UID) -> bytes | bytearray | memoryview:
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_encode(pixels, level=int(syntax in _LOSSY))
    if syntax in (uid.JPEG2000Lossless, uid.JPEG2000):
        return imagecodecs.jpeg2k_encode(pixels, 0, codecformat="j2k")
    if syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.htj2k_encode(pixels, reversible=True)
    bits = 8 if pixels.itemsize == 1 else 12
    return imagecodecs.jpeg_encode(pixels, 100, lossless=syntax not in _LOSSY, bitspersample=bits)


def _check_pictures(folder: Path) -> None:
    for suffix in (".png", ".tif", ".pgm", ".jpg"):
        path = folder / f"picture{suffix}"
        path.write_bytes(cv2.imencode(suffix, _SHALLOW)[1].data)
        _expect_pixels(path, _SHALLOW, suffix == ".jpg")


def _check_writing(path: Path) -> None:
    write_png(path, _SHALLOW)
    _expect_pixels(path, _SHALLOW, is_lossy=False)


def _expect_pixels(path: Path, pixels: np.ndarray, is_lossy: bool) -> None:
    error = np.abs(load(read_header(path)).codes.astype(int) - pixels).max()
    expect(error <= _LOSSY_ERROR * is_lossy, f"pixels are wrong by up to {error}")
