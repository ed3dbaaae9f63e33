"""An image with its pixels."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cad_core.imaging import pictures
from cad_core.imaging.files import CHANGED, check_unchanged, plain_errors
from cad_core.imaging.greyscale import GreyScale, apply_table, is_as_stored
from cad_core.imaging.header import Header, Spacing

_COLOUR_SPREAD = 24


@dataclass(frozen=True, eq=False)
class Mammogram:
    header: Header
    codes: np.ndarray
    """One frame as stored, in unsigned codes that index the grey scale's tables."""
    grey_scale: GreyScale
    frame: int = 0
    coloured_share: float = 0.0
    frame_spacing: Spacing | None = None
    technique: tuple[str, ...] = ()

    @property
    def spacing(self) -> Spacing | None:
        """The slices of a stack lie at different heights in the beam, so each may have its own."""
        return self.frame_spacing or self.header.spacing

    @cached_property
    def grey(self) -> np.ndarray:
        """The 8-bit picture in the file's default grey scale: all that masks and models see."""
        table = self.grey_scale.table()
        return self.codes if is_as_stored(table) else apply_table(self.codes, table)

    def forget_grey(self) -> None:
        """Frees a third of its memory. It is quickly made again."""
        self.__dict__.pop("grey", None)

    @cached_property
    def digest(self) -> str:
        """Names the image by its pixels, so what is said of it survives a move or a new header."""
        digest = hashlib.sha256("{}x{}".format(*self.codes.shape).encode())
        digest.update(np.ascontiguousarray(self.codes, self.codes.dtype.newbyteorder("<")).data)
        return digest.hexdigest()[:32]


def load(header: Header, frame: int | None = None) -> Mammogram:
    """Decodes one frame: of a stack, the middle one unless another is asked for."""
    frame = header.frames // 2 if frame is None else frame
    with plain_errors(header.path):
        check_unchanged(header)
        if header.is_dicom:
            from cad_core.imaging.dicom.pixels import read_pixels

            codes, grey_scale, colours, spacing, technique = read_pixels(header.path, frame)
        else:
            codes, grey_scale, colours = pictures.read_pixels(header.path)
            spacing, technique = None, ()
        if codes.shape != (header.rows, header.columns):
            raise ValueError(CHANGED)
    coloured = 0.0 if colours is None else _coloured_share(colours)
    return Mammogram(header, codes, grey_scale, frame, coloured, spacing, technique)


def _coloured_share(colours: np.ndarray) -> float:
    planes = np.ascontiguousarray(np.moveaxis(colours[::8, ::8], 2, 0))
    return float((np.ptp(planes, axis=0) > _COLOUR_SPREAD).mean())
