"""Plain picture files: TIFF, PNG, JPEG and PGM."""

from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from PIL import Image, TiffImagePlugin

from cad_core.imaging.greyscale import GreyScale, Window, automatic_windows, encode
from cad_core.imaging.header import Header, Label, Patient
from cad_core.imaging.limits import check_size
from cad_core.imaging.names import parse_name

FORMATS = ("PNG", "JPEG", "TIFF", "PPM")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm"})
END_OF_JPEG = b"\xff\xd9"
_DEEP_MODES = ("I", "F")
_WHITE_IS_ZERO = 0
_QUICK_PNG: dict[str, Any] = {"level": 1, "strategy": "rle", "filter": "sub"}
"""OpenCV's own settings, with which imagecodecs takes a third of its time."""

Image.MAX_IMAGE_PIXELS = None  # check_size is the limit


def read_header(path: Path) -> Header:
    with Image.open(path, formats=FORMATS) as picture:
        columns, rows = picture.size
        labels = {Label.LOSSY} if picture.format in ("JPEG", "MPO") else set()
    check_size(rows, columns, 1)
    name = parse_name(path.stem)
    folder = path.parent.resolve()
    # Only names that differ in nothing but side and view are surely one patient's.
    exam = name.rest if name.side or name.view else path.name
    return Header(
        path,
        rows,
        columns,
        patient=Patient(name=name.rest or folder.name),
        study_uid=str(folder / exam),
        side=name.side,
        view=name.view,
        labels=frozenset(labels | ({Label.CROP} if name.is_crop else set())),
    )


def read_pixels(path: Path) -> tuple[np.ndarray, GreyScale, np.ndarray | None]:
    """The codes, their grey scale, and the colours of a picture that has any."""
    colours, inverse = None, False
    # Given a path, Pillow maps the file, and then garbles a TIFF that has an orientation tag.
    with path.open("rb") as file, Image.open(file, formats=FORMATS) as picture:
        check_size(picture.height, picture.width, 1)
        deep = picture.mode.startswith(_DEEP_MODES)
        if deep or picture.mode == "L":
            pixels = _decoded(picture, path)
        elif deep := ";16" in str(picture.tile):  # 16-bit RGB, of which Pillow keeps the top 8
            bgr = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            if bgr is None:
                raise ValueError("the picture is truncated or damaged")
            pixels = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
            colours = cv2.convertScaleAbs(bgr, alpha=255 / max(1, int(bgr.max())))
        elif picture.mode == "RGB":
            colours = _decoded(picture, path)
            pixels = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        else:
            black = Image.new("RGBA", picture.size, "black")
            opaque = Image.alpha_composite(black, picture.convert("RGBA"))
            pixels, colours = np.asarray(opaque.convert("L")), np.asarray(opaque)[..., :3]
        if deep and isinstance(picture, TiffImagePlugin.TiffImageFile):
            # Pillow turns an 8-bit negative round by itself, but not a deeper one.
            inverse = (
                picture.tag_v2.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
            )
    codes, values = encode(pixels)
    padding = np.zeros(len(values), bool)
    windows: tuple[Window, ...] = automatic_windows(codes, values, padding)
    if not deep:
        windows = (Window.between("As stored", 0, 255), *windows)
    return codes, GreyScale(values, padding, inverse, windows), colours


def _decoded(picture: Image.Image, path: Path) -> np.ndarray:
    """Pillow copies a JPEG's pixels twice, but it alone notices when one ends early."""
    if picture.format == "JPEG" and (content := path.read_bytes()).endswith(END_OF_JPEG):
        return imagecodecs.jpeg_decode(content)
    return np.asarray(picture)


def write_png(path: Path, picture: np.ndarray) -> None:
    """Grey or RGB. Missing folders are made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(picture), **_QUICK_PNG))
