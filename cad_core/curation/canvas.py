"""A source image made ready for cutting: square pixels, dense tissue high, the rest blanked."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cad_core.curation.recipe import Recipe
from cad_core.curation.sources.source import Source
from cad_core.errors import UnreadableFile
from cad_core.imaging.dicom.attributes import text
from cad_core.imaging.dicom.file import read_attributes
from cad_core.imaging.files import plain_errors, read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.greyscale import apply_table
from cad_core.imaging.header import Header, Spacing
from cad_core.imaging.mammogram import Mammogram
from cad_core.imaging.resample import resize
from cad_core.inference.preprocess import ASSUMED, model_spacing
from cad_core.patches.grid import SIZES_PX
from cad_core.patches.lettering import find_text
from cad_core.patches.mask import BreastMask

_MOST_PIXELS = 200_000_000
_DARKEST_TISSUE = 30


def source_header(source: Source) -> Header:
    """With the scale that the source's table or layout gives, where it gives one."""
    header = read_header(Path(source.file))
    if source.size_mm:
        return header.sized(*source.size_mm)
    return header.scaled(source.spacing_mm) if source.spacing_mm else header


@dataclass(frozen=True, eq=False)
class Canvas:
    codes: np.ndarray
    table: np.ndarray
    breast: np.ndarray
    """255 where pixels may leave the workstation."""
    to_canvas: np.ndarray
    """From stored pixels."""
    spacing_mm: float
    is_assumed: bool
    is_crop: bool
    held: str
    """Why someone must look before any of it is exported."""

    @property
    def box(self) -> Box:
        return Box.of(self.codes)

    def stored(self, box: Box) -> Box:
        across, down, _ = self.to_canvas.diagonal().tolist()
        x, y, width, height = map(round, np.divide(box, (across, down) * 2).tolist())
        return Box(x, y, max(1, width), max(1, height))


def prepare(source: Source, mammogram: Mammogram, mask: BreastMask, recipe: Recipe) -> Canvas:
    header = mammogram.header
    is_crop = source.is_crop or (not source.outlines and _looks_cut_out(mask, recipe))
    spacing = model_spacing(header, mask)
    spacing_mm = recipe.target_mm or min(spacing.mm)
    if is_crop and spacing.source == ASSUMED and recipe.has_five_classes:
        filling_mm = spacing_mm * recipe.size_px / max(mask.stored_shape)
        spacing = Spacing(filling_mm, filling_mm, ASSUMED)
    rows, columns = (
        max(1, round(side * mm / spacing_mm))
        for side, mm in zip(mask.stored_shape, spacing.mm, strict=True)
    )
    if rows * columns > _MOST_PIXELS:
        raise UnreadableFile(header.path, f"at that spacing it would be {columns} x {rows} pixels")
    to_canvas = np.diag([columns / header.columns, rows / header.rows, 1])
    codes, table = _upright(mammogram)
    if codes.shape != (rows, columns):
        codes = np.minimum(resize(codes, rows, columns), codes.max())

    # The darker part of a crop is fat, not background, unless it is as good as black.
    is_all_tissue = source.is_crop or (is_crop and mask.threshold > _DARKEST_TISSUE)
    if is_all_tissue:
        breast = np.full((rows, columns), 255, np.uint8)
    else:
        breast = mask.at_size(rows, columns)
    held = f"its mask failed: {mask.problem}" if mask.problem and not is_all_tissue else ""
    if not (is_crop or mask.has_background or held):
        held = "no background was found, so nothing is blanked"
    if mask.reaches_far_corner and not (is_crop or held):
        held = "its mask reaches a far corner, where it may have taken in a label"
    lines, is_at_skin = find_text(mammogram.grey, mask)
    for line in lines:
        if (covered := breast[line.transformed(to_canvas).slices]).any():
            covered[:] = 0
            held = "text touches the breast; what was found of it is blanked"
    if is_at_skin and not (is_all_tissue or held):
        held = "something at the skin line may be text, and is not blanked"
    if source.has_text or _declares_text(header):
        held = "it is declared to hold burned-in text"
    return Canvas(
        codes, table, breast, to_canvas, spacing_mm, spacing.source == ASSUMED, is_crop, held
    )


def _looks_cut_out(mask: BreastMask, recipe: Recipe) -> bool:
    """A small picture is a patch, unless it shows a whole breast that would be cut into several."""
    long_side_px = max(mask.stored_shape)
    if long_side_px > max(SIZES_PX):
        return False
    _, _, width, height = cv2.boundingRect(mask.region.view(np.uint8))
    is_rounded = np.count_nonzero(mask.region) < 0.92 * width * height
    has_skin_line = mask.has_background and mask.threshold <= _DARKEST_TISSUE and is_rounded
    return long_side_px <= 1.25 * max(recipe.size_px, min(SIZES_PX)) or not has_skin_line


def _upright(mammogram: Mammogram) -> tuple[np.ndarray, np.ndarray]:
    """The stored values, turned round if the image is a negative, and their grey levels."""
    codes, scale = mammogram.codes, mammogram.grey_scale
    count = 1 << max(8, int(codes.max()).bit_length())
    values, table = scale.values[:count], scale.table()[:count]
    order = np.argsort(-values if scale.inverse else values, kind="stable")
    if scale.padding.any() or (order != np.arange(count)).any():
        ranks = np.zeros(len(scale.values), codes.dtype)
        ranks[order] = np.arange(count)
        ranks[scale.padding] = 0
        codes, table = apply_table(codes, ranks), np.maximum.accumulate(table[order])
    table[0] = 0
    return codes, table


def _declares_text(header: Header) -> bool:
    if not header.is_dicom:
        return False
    with plain_errors(header.path):
        return text(read_attributes(header.path), "BurnedInAnnotation").upper() == "YES"
