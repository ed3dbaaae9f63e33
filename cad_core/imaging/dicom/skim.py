"""A header read several times faster than by `dcmread`, for listing thousands of files.

Only the bounds of the elements are found here (PS3.5 7.1 and 7.5). pydicom decodes those that are
asked for, and each only once: a unit writes nearly the same header every time.
"""

import functools
import struct
from pathlib import Path
from typing import Any, cast

from pydicom import Dataset, uid
from pydicom.charset import convert_encodings
from pydicom.datadict import dictionary_VR, keyword_dict
from pydicom.dataelem import RawDataElement
from pydicom.tag import BaseTag
from pydicom.valuerep import EXPLICIT_VR_LENGTH_16, EXPLICIT_VR_LENGTH_32
from pydicom.values import convert_value

from cad_core.imaging.dicom.file import UNDEFINED_LENGTH, check_image, read_attributes

_FIRST_BYTES = 2**13, 2**16, 2**20
_META_OPENING, _META_AT = b"DICM\2\0\0\0UL\4\0", 144
_SHARED_BYTES = 512
_SHORT_VRS = {vr.encode() for vr in EXPLICIT_VR_LENGTH_16}
_LONG_VRS = {vr.encode() for vr in EXPLICIT_VR_LENGTH_32}
_EXPLICIT = {*uid.AllTransferSyntaxes} - {*uid.UncompressedTransferSyntaxes}
_EXPLICIT.add(uid.ExplicitVRLittleEndian)
# A tag is read as one little-endian number, which has its element above its group.
_TAGS = {keyword: (tag & 0xFFFF) << 16 | tag >> 16 for keyword, tag in keyword_dict.items()}
_PIXELS, _ITEM_GROUP = _TAGS["PixelData"], 0xFFFE
_DELIMITERS = {_TAGS["ItemDelimitationItem"], _TAGS["SequenceDelimitationItem"]}
_explicit, _implicit = struct.Struct("<L2sH").unpack_from, struct.Struct("<LL").unpack_from


def skim_attributes(path: Path) -> Dataset:
    """Like `read_attributes`, but only for `get`, `in`, `len` and `file_meta`. Values are shared.

    An attribute that may be US or SS comes as bytes if the file does not say which.
    Any file but a well-formed little-endian image is left to pydicom, which mends what it can.
    """
    with path.open("rb", buffering=0) as file:
        data = b""
        for size in _FIRST_BYTES:
            data += file.read(size - len(data))
            try:
                skimmed, pixels_at = _skim(data)
            except struct.error:
                continue
            except ValueError:
                break
            file.seek(pixels_at)
            check_image(dataset := cast(Dataset, skimmed), file, "<")
            return dataset
    return read_attributes(path)


class _Skimmed:
    file_meta: _Skimmed

    def __init__(self, elements: dict[int, bytes], is_implicit: bool) -> None:
        self._elements = elements
        self._coding = is_implicit, elements.get(_TAGS["SpecificCharacterSet"], b"")[8:]
        self._own_values: dict[str, Any] = {}

    def __contains__(self, keyword: str) -> bool:
        return _TAGS.get(keyword) in self._elements

    def __len__(self) -> int:
        return len(self._elements)

    def get(self, keyword: str) -> Any:
        if (element := self._elements.get(_TAGS.get(keyword, -1))) is None:
            return None
        if len(element) <= _SHARED_BYTES:
            return _shared_value(keyword, element, self._coding)
        if keyword not in self._own_values:
            self._own_values[keyword] = _value(keyword, element, self._coding)
        return self._own_values[keyword]


def _skim(data: bytes) -> tuple[_Skimmed, int]:
    """With where the pixels are. `struct.error` if `data` ends too soon."""
    if data[_META_AT - 16 : _META_AT - 4] != _META_OPENING:
        raise ValueError
    start = _META_AT + _implicit(data, _META_AT - 8)[1]
    elements, end = _elements(data, _META_AT, start, False)
    meta = _Skimmed(elements, False)
    syntax = meta.get("TransferSyntaxUID")
    is_implicit = syntax == uid.ImplicitVRLittleEndian and not data[end + 4 : end + 6].isupper()
    if end != start or not (is_implicit or (isinstance(syntax, str) and syntax in _EXPLICIT)):
        raise ValueError
    elements, end = _elements(data, start, -1, is_implicit)
    if elements.get(_TAGS["SpecificCharacterSet"], b"")[4:6] in _LONG_VRS:
        raise ValueError
    skimmed = _Skimmed(elements, is_implicit)
    skimmed.file_meta = meta
    return skimmed, end


def _elements(data: bytes, at: int, end: int, is_implicit: bool) -> tuple[dict[int, bytes], int]:
    """Each one's bytes, up to `end` or the pixels, and where they stop."""
    elements = {}
    while at != end:
        tag, vr, length = _explicit(data, at)
        if not is_implicit and vr in _SHORT_VRS:  # nine in ten, so worth a short cut
            following = at + 8 + length
        elif tag == _PIXELS:
            break
        else:
            following = _after(data, at, is_implicit)
        elements[tag] = data[at:following]
        at = following
    return elements, at


def _after(data: bytes, at: int, is_implicit: bool) -> int:
    """Where an element ends. One of undefined length does so at its own delimiter."""
    depth = 0
    while True:
        tag, vr, length = _explicit(data, at)
        if is_implicit or tag & 0xFFFF == _ITEM_GROUP:
            length = _implicit(data, at)[1]
        elif vr in _LONG_VRS:
            length = _implicit(data, at := at + 4)[1]
        elif vr not in _SHORT_VRS:
            raise ValueError
        if length == UNDEFINED_LENGTH:
            at, depth = at + 8, depth + 1
        elif tag in _DELIMITERS:
            at, depth = at + 8, depth - 1
        else:
            at += 8 + length
        if depth < 0:
            raise ValueError
        if not depth:
            return at


def _value(keyword: str, element: bytes, coding: tuple[bool, bytes]) -> Any:
    (is_implicit, character_set), tag, stated = coding, keyword_dict[keyword], element[4:6]
    value = element[12 if not is_implicit and stated in _LONG_VRS else 8 :]
    vr = dictionary_VR(tag) if is_implicit or stated == b"UN" else stated.decode()
    raw = RawDataElement(BaseTag(tag), vr, len(value), value, 0, is_implicit, True)
    return convert_value(vr, raw, _encodings(character_set))


_shared_value = functools.lru_cache(4096)(_value)


@functools.lru_cache(16)
def _encodings(character_set: bytes) -> list[str]:
    return convert_encodings(character_set.decode("latin-1").rstrip(" \0").split("\\"))
