"""Opening a DICOM file within the limits, and noticing one that was cut short."""

from __future__ import annotations

import os
import struct
import warnings
import zlib
from pathlib import Path
from typing import BinaryIO

from pydicom import Dataset, config, dcmread, uid
from pydicom.errors import BytesLengthException
from pydicom.filereader import read_dataset, read_preamble

from cad_core.imaging.dicom.attributes import number
from cad_core.imaging.limits import MAX_INFLATED_BYTES, check_size

TRUNCATED = "the file is truncated"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_ITEM, _END_OF_ITEMS = (0xFFFE, 0xE000), (0xFFFE, 0xE0DD)
_CHUNK_BYTES = 2**12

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
    whole = dcmread(path, force=True)
    whole.file_meta = read_attributes(path).file_meta
    return whole


def _read(file: BinaryIO) -> Dataset:
    deflated = _is_deflated(file)
    if deflated:
        _check_inflated_size(file)
    file.seek(0)
    dataset = dcmread(file, stop_before_pixels=not deflated, force=True)
    implicit, little_endian = dataset.original_encoding
    if not dataset.file_meta.get("TransferSyntaxUID"):
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    if "Rows" in dataset:
        if not deflated and file.tell() >= os.fstat(file.fileno()).st_size:
            raise ValueError(TRUNCATED)
        rows, columns, frames = size(dataset)
        check_size(rows, columns, frames)
        if not deflated:
            least_bytes = rows * columns * frames * (number(dataset, "BitsAllocated") or 8) // 8
            _check_pixels_present(file, "<" if little_endian else ">", least_bytes)
    return dataset


def size(dataset: Dataset) -> tuple[int, int, int]:
    """Rows, columns and frames."""
    rows, columns = (int(number(dataset, side) or 0) for side in ("Rows", "Columns"))
    return rows, columns, int(number(dataset, "NumberOfFrames") or 1)


def _is_deflated(file: BinaryIO) -> bool:
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, vr, length: tag.group != 2)
    return bool(meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian)


def _check_inflated_size(file: BinaryIO) -> None:
    inflater, inflated = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof:
        if not (chunk := file.read(_CHUNK_BYTES)):
            raise ValueError(TRUNCATED)
        inflated += len(inflater.decompress(chunk))
        if inflated > MAX_INFLATED_BYTES:
            raise ValueError(f"the file is too large: over {MAX_INFLATED_BYTES >> 20} MiB inflated")


def _check_pixels_present(file: BinaryIO, order: str, least_bytes: float) -> None:
    """Steps over the Pixel Data element, where the file stands (PS3.5 7.1 and A.4)."""

    def read(layout: str) -> tuple[int, ...]:
        data = file.read(struct.calcsize(order + layout))
        if len(data) < struct.calcsize(order + layout):
            raise ValueError(TRUNCATED)
        return struct.unpack(order + layout, data)

    (length,) = read("4xL")
    if struct.pack(order + "L", length) in (b"OB\0\0", b"OW\0\0", b"OF\0\0", b"OD\0\0", b"UN\0\0"):
        (length,) = read("L")
    if length != _UNDEFINED_LENGTH:
        if length < least_bytes or file.tell() + length > os.fstat(file.fileno()).st_size:
            raise ValueError(TRUNCATED)
        return
    while (item := read("HHL"))[:2] == _ITEM:
        file.seek(item[2], os.SEEK_CUR)
    if item[:2] != _END_OF_ITEMS:
        raise ValueError("the pixel data is damaged")
