"""A pydicom decoder plugin on imagecodecs, which releases the GIL and reads 12-bit JPEG."""

import math
import os
import struct
from collections.abc import Callable
from functools import partial
from itertools import chain, pairwise

import cv2
import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner
from pydicom.pixels.utils import _get_jpg_parameters

from cad_core.imaging.pictures import END_OF_JPEG

PLUGIN = "imagecodecs"
SYNTAXES = (
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *(uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
    uid.RLELossless,
)
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, (PLUGIN,))
_ENDS_EARLY = "the compressed image ends early"
_THREADS = min(8, os.process_cpu_count() or 1)
"""For JPEG 2000, which is ten times as slow as the others and alone can use several."""


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(source: bytes, runner: DecodeRunner) -> memoryview:
    syntax, samples = runner.transfer_syntax, runner.samples_per_pixel
    dtype = runner.pixel_dtype
    if samples > 1:
        runner.set_option("planar_configuration", 0)
    if syntax == uid.RLELossless:
        return _decode_rle(source, (samples, dtype.itemsize, runner.rows, runner.columns))
    # The JPEG library paints a missing end grey without complaint.
    if END_OF_JPEG not in source[-64:] and END_OF_JPEG not in source.rstrip(b"\0")[-64:]:
        raise ValueError(_ENDS_EARLY)
    shape = (runner.rows, runner.columns, samples)[: 3 if samples > 1 else 2]
    # Only lossy JPEG and JPEG 2000's own transforms are undone here; pydicom converts other YBR.
    is_lossy_jpeg = syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
    if samples > 1 and (is_lossy_jpeg or runner.photometric_interpretation != "YBR_FULL"):
        runner.set_option("photometric_interpretation", "RGB")
    decode: Callable[..., np.ndarray]
    # Decoding into an array of the header's size refuses a stream that claims a larger one.
    if syntax in uid.JPEG2000TransferSyntaxes:
        kind = "i" if runner.get_option("j2k_is_signed") else "u"
        bits = runner.get_option("j2k_precision")
        decode = partial(imagecodecs.jpeg2k_decode, numthreads=_THREADS)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        kind, bits, decode = "u", runner.get_option("jls_precision"), imagecodecs.jpegls_decode
    else:
        kind, bits, decode = "u", _get_jpg_parameters(source)["precision"], imagecodecs.jpeg_decode
        if samples > 1 and not is_lossy_jpeg:
            decode = partial(decode, colorspace="RGB", outcolorspace="RGB")
    pixels = decode(source, out=np.empty(shape, f"{kind}{1 if bits <= 8 else 2}"))
    return pixels.astype(f"{kind}{dtype.itemsize}", copy=False).data.cast("B")


def _decode_rle(source: bytes, shape: tuple[int, int, int, int]) -> memoryview:
    """A segment holds one byte of one sample of every pixel, high bytes first (PS3.5 G.2).

    Interleaving them afterwards is twice as fast as `dicomrle_decode`, which does so as it goes.
    """
    pixels = math.prod(shape[2:])
    # Some encoders pad an odd number of pixels before they pack it, not after.
    planes = np.empty((*shape[:2], pixels + pixels % 2), np.uint8)
    count, *starts = struct.unpack_from("<16L", source)
    segments = pairwise((*starts[:count], len(source)))
    for plane, (start, end) in zip(chain(*planes), segments, strict=True):
        segment = memoryview(source)[start:end]
        if len(imagecodecs.packbits_decode(segment, out=plane.data)) < pixels:
            raise ValueError(_ENDS_EARLY)
    return cv2.merge([*chain(*planes[:, ::-1, :pixels].reshape(shape))]).data.cast("B")


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, decode_frame.__name__))
