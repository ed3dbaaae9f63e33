"""Opening a DICOM file within the limits, and noticing one that was cut short."""

import io
import os
import struct
import warnings
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, config, dcmread, uid
from pydicom.errors import BytesLengthException
from pydicom.filereader import read_dataset, read_preamble

from cad_core.imaging.dicom.attributes import number
from cad_core.imaging.limits import MAX_INFLATED_BYTES, check_size

TRUNCATED = "the file is truncated"
UNDEFINED_LENGTH = 0xFFFFFFFF
_ITEM, _END_OF_ITEMS = (0xFFFE, 0xE000), (0xFFFE, 0xE0DD)

# Readers cannot mend the files that they are sent, and pydicom's warnings quote patient data.
config.settings.reading_validation_mode = config.IGNORE
config.logger.disabled = True
warnings.filterwarnings("ignore", module=r"pydicom\b")


def looks_like_dicom(start: bytes) -> bool:
    """By its magic number or, in old files with no preamble, by its first tag."""
    bare = start[:2] in (b"\x02\x00", b"\x08\x00") and start[3:4] == b"\x00"
    return start[128:132] == b"DICM" or bare


def read_attributes(path: Path) -> Dataset:
    """Everything but the pixels, after checking that the pixels are all there."""
    with path.open("rb") as file:
        try:
            return _read(file)
        except (BytesLengthException, struct.error, EOFError, OSError) as error:
            if file.read(1):
                raise
            raise ValueError(TRUNCATED) from error


def read_whole(path: Path) -> Dataset:
    """With the pixels, and with a transfer syntax even if the file states none."""
    meta = read_attributes(path).file_meta  # first, since it holds the file to the limits
    whole = dcmread(path, force=True)
    whole.file_meta = meta
    return whole


def _read(file: BinaryIO) -> Dataset:
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, vr, length: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        return _read_deflated(file, FileMetaDataset(meta))
    file.seek(0)
    dataset: Dataset = dcmread(file, stop_before_pixels=True, force=True)
    implicit, little_endian = dataset.original_encoding
    if not dataset.file_meta.get("TransferSyntaxUID"):
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    check_image(dataset, file, "<" if little_endian else ">")
    return dataset


def check_image(dataset: Dataset, file: BinaryIO, order: str) -> None:
    """That any image is within the limits, and all there. The file stands at its pixels."""
    if "Rows" in dataset:
        if file.tell() >= (file_bytes := os.fstat(file.fileno()).st_size):
            raise ValueError(TRUNCATED)
        rows, columns, frames = size(dataset)
        check_size(rows, columns, frames)
        least_bytes = rows * columns * frames * (number(dataset, "BitsAllocated") or 8) // 8
        _check_pixels_present(file, order, least_bytes, file_bytes)


def size(dataset: Dataset) -> tuple[int, int, int]:
    """Rows, columns and frames."""
    rows, columns = (int(number(dataset, side) or 0) for side in ("Rows", "Columns"))
    return rows, columns, int(number(dataset, "NumberOfFrames") or 1)


def _read_deflated(file: BinaryIO, meta: FileMetaDataset) -> Dataset:
    """With its pixels. pydicom would inflate it without a limit."""
    deflated = file.read(min(MAX_INFLATED_BYTES, os.fstat(file.fileno()).st_size))
    dataset = read_dataset(io.BytesIO(_inflate(deflated)), False, True)
    dataset.file_meta = meta
    if "Rows" in dataset:
        check_size(*size(dataset))
    return dataset


def _inflate(deflated: bytes) -> bytes | bytearray | memoryview:
    """libdeflate is over twice as fast as zlib, but must be given the room beforehand."""
    room = len(deflated)
    while room < MAX_INFLATED_BYTES:
        room = min(8 * room + 1024, MAX_INFLATED_BYTES)
        try:
            return imagecodecs.deflate_decode(deflated, raw=True, out=np.empty(room, "u1").data)
        except imagecodecs.DeflateError as error:
            if "INSUFFICIENT_SPACE" not in str(error):
                raise ValueError(f"{TRUNCATED} or damaged") from error
    raise ValueError(f"the file is too large: over {MAX_INFLATED_BYTES >> 20} MiB inflated")


def _check_pixels_present(file: BinaryIO, order: str, least_bytes: float, file_bytes: int) -> None:
    """Steps over the Pixel Data element, where the file stands (PS3.5 7.1 and A.4)."""

    def read(layout: str) -> tuple[int, ...]:
        data = file.read(struct.calcsize(order + layout))
        if len(data) < struct.calcsize(order + layout):
            raise ValueError(TRUNCATED)
        return struct.unpack(order + layout, data)

    (length,) = read("4xL")
    if struct.pack(order + "L", length) in (b"OB\0\0", b"OW\0\0", b"OF\0\0", b"OD\0\0", b"UN\0\0"):
        (length,) = read("L")
    if length != UNDEFINED_LENGTH:
        if length < least_bytes or file.tell() + length > file_bytes:
            raise ValueError(TRUNCATED)
        return
    while (item := read("HHL"))[:2] == _ITEM:
        file.seek(item[2], os.SEEK_CUR)
    if item[:2] != _END_OF_ITEMS:
        raise ValueError("the pixel data is damaged")
