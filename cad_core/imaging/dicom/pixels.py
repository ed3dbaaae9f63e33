"""One frame of a DICOM file, with its grey scale (PS3.3 C.11.1, C.11.2 and C.11.6)."""

from pathlib import Path

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, iter_pixels, pixel_array

from cad_core.imaging.dicom import codecs
from cad_core.imaging.dicom.attributes import functional_group, items, number, numbers, text, values
from cad_core.imaging.dicom.file import read_attributes, read_whole
from cad_core.imaging.dicom.spacing import frame_spacing
from cad_core.imaging.dicom.technique import read_technique
from cad_core.imaging.greyscale import GreyScale, Window, automatic_windows, encode
from cad_core.imaging.header import Spacing


def read_pixels(
    path: Path, frame: int
) -> tuple[np.ndarray, GreyScale, np.ndarray | None, Spacing | None, tuple[str, ...]]:
    """The codes, their grey scale, any colours, any spacing of the frame's own, the technique."""
    dataset = read_attributes(path)
    pixels, colours = _decode(path, dataset, frame), None
    photometric = text(dataset, "PhotometricInterpretation")
    if photometric == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    if pixels.ndim == 3:
        pixels, colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), pixels
    codes, stored = encode(pixels)
    transform = functional_group(dataset, "PixelValueTransformationSequence", frame) or dataset
    signed = dataset.get("PixelRepresentation") == 1
    modality, padding = (
        _modality_values(transform, stored, signed),
        _padding(dataset, stored, signed),
    )
    voi = functional_group(dataset, "FrameVOILUTSequence", frame) or dataset
    windows = (
        *_lut_windows(voi, signed or bool(modality.min() < 0)),
        *_stated_windows(voi),
        *automatic_windows(codes, modality, padding),
    )
    inverse = photometric == "MONOCHROME1" or text(dataset, "PresentationLUTShape") == "INVERSE"
    return (
        codes,
        GreyScale(modality, padding, inverse, windows),
        colours,
        frame_spacing(dataset, frame),
        read_technique(dataset),
    )


def _decode(path: Path, dataset: Dataset, frame: int) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in codecs.SYNTAXES:
        # pydicom copies a frame that it is asked for by its number.
        indices = [frame] if frame else None
        return next(iter_pixels(path, indices=indices, decoding_plugin=codecs.PLUGIN))
    if syntax not in uid.UncompressedTransferSyntaxes:
        raise ValueError(f"its transfer syntax is not supported: {syntax.name}")
    source: Path | Dataset = path
    if "PixelData" in dataset:
        source = dataset
    elif not getattr(dataset, "preamble", None):
        source = read_whole(path)
    # Older devices could put the stored bits at the top of a word, where pydicom would clear them.
    high_bit, stored = (int(number(dataset, each) or 0) for each in ("HighBit", "BitsStored"))
    if 0 < stored <= high_bit < (number(dataset, "BitsAllocated") or 0):
        return pixel_array(source, index=frame, bits_stored=high_bit + 1) >> (high_bit + 1 - stored)
    return pixel_array(source, index=frame)


def _modality_values(transform: Dataset, stored: np.ndarray, signed: bool) -> np.ndarray:
    for item in items(transform, "ModalityLUTSequence")[:1]:
        if lut := _read_lut(item, signed):
            first, entries, _ = lut
            return np.interp(stored, first + np.arange(len(entries)), entries)
    slope, intercept = number(transform, "RescaleSlope"), number(transform, "RescaleIntercept")
    return stored * (slope or 1) + (intercept or 0)


def _padding(dataset: Dataset, stored: np.ndarray, signed: bool) -> np.ndarray:
    bounds = numbers(dataset, "PixelPaddingValue")
    if not bounds:
        return np.zeros(len(stored), bool)
    bounds = [_16_bits(b, signed) for b in bounds + numbers(dataset, "PixelPaddingRangeLimit")]
    return (stored >= min(bounds)) & (stored <= max(bounds))


def _lut_windows(voi: Dataset, signed: bool) -> list[Window]:
    windows = []
    for index, item in enumerate(items(voi, "VOILUTSequence"), 1):
        if lut := _read_lut(item, signed):
            first, entries, peak = lut
            name = f"{_tidy(text(item, 'LUTExplanation')) or index} (LUT)"
            span = len(entries) - 1
            windows.append(Window(name, first + span / 2, span, "lut", entries / peak))
    return windows


def _stated_windows(voi: Dataset) -> list[Window]:
    function = text(voi, "VOILUTFunction")
    names = dict(enumerate(values(voi, "WindowCenterWidthExplanation")))
    pairs = zip(numbers(voi, "WindowCenter"), numbers(voi, "WindowWidth"), strict=False)
    windows = []
    for index, (center, width) in enumerate(pairs):
        name = _tidy(str(names.get(index, ""))) or f"Window {index + 1}"
        if function == "SIGMOID" and width > 0:
            windows.append(Window(name, center, width, "sigmoid"))
        elif function == "LINEAR_EXACT" and width > 0:
            windows.append(Window(name, center, width))
        elif width >= 1:
            windows.append(Window(name, center - 0.5, width - 1))
    return windows


def _read_lut(item: Dataset, signed: bool) -> tuple[float, np.ndarray, int] | None:
    """The first value mapped, the entries, and the entry that stands for white."""
    descriptor, data = numbers(item, "LUTDescriptor"), values(item, "LUTData")
    if len(descriptor) != 3 or not data:
        return None
    count = int(descriptor[0]) % 0x10000 or 0x10000
    if isinstance(data[0], bytes):
        order = ">" if item.original_encoding[1] is False else "<"
        packed = len(data[0]) < 2 * count and descriptor[2] <= 8
        entries = np.frombuffer(data[0], "u1" if packed else f"{order}u2")
    else:
        entries = np.array(data).astype(np.uint16)
    entries = entries[:count]
    bits = max(min(int(descriptor[2]), 16), int(entries.max()).bit_length(), 1)
    return _16_bits(descriptor[1], signed), entries.astype(float), 2**bits - 1


def _tidy(name: str) -> str:
    return name.capitalize() if name.isupper() else name


def _16_bits(value: float, signed: bool) -> float:
    """Attributes that may be US or SS are often written, or read, as the wrong one."""
    return (value + 0x8000) % 0x10000 - 0x8000 if signed else value % 0x10000
