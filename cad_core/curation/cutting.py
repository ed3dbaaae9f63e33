"""From one source image to its patches, by either recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from cad_core.curation import corrections, words
from cad_core.curation.canvas import Canvas, prepare, source_header
from cad_core.curation.log import DecisionLog
from cad_core.curation.recipe import MARGIN_MM, Recipe
from cad_core.curation.shards import Pixels
from cad_core.curation.sources.source import Outline, Source, worst
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.imaging.mammogram import load
from cad_core.imaging.resample import resize
from cad_core.patches import placement
from cad_core.patches.fingerprints import fingerprint
from cad_core.patches.grid import tile_grid
from cad_core.patches.hints import Measures, measure
from cad_core.patches.mask import BreastMask, find_breast
from cad_core.patches.outlines import is_mask, lesion_boxes

OVERVIEW_PX = 900


class Facts(msgspec.Struct, frozen=True):
    """What cutting found out about an image."""

    digest: str
    rows: int
    columns: int
    spacing_mm: float
    is_assumed: bool
    is_crop: bool
    bits: int
    fingerprint: bytes
    threshold: int | None = None
    held: str = ""
    remark: str = ""
    """Why it gave fewer patches than one might expect."""


class Patch(NamedTuple):
    box_px: Box
    label: str
    kind: str
    padding: float
    measures: Measures
    fingerprint: bytes


@dataclass(frozen=True, eq=False)
class Cut:
    facts: Facts
    patches: list[Patch]
    pixels: Pixels
    overview: np.ndarray
    problems: list[UnreadableFile]


class _Place(NamedTuple):
    box: Box
    """On the canvas."""
    label: str
    kind: str = ""


def cut(source: Source, recipe: Recipe, log: DecisionLog, lesion_shares: Sequence[float]) -> Cut:
    """An image with no lesion of its own matches `lesion_shares`, the data set's backgrounds."""
    mammogram = load(header := source_header(source))
    mask = find_breast(mammogram.grey)
    if (threshold := corrections.chosen_threshold(log, mammogram.digest)) is not None:
        mask = mask.with_threshold(threshold)
    canvas = prepare(source, mammogram, mask, recipe)
    lesions, problems = [], []
    for outline in source.outlines:
        try:
            boxes = [box.transformed(canvas.to_canvas) for box in outline_boxes(outline, header)]
            lesions += [_Place(box, outline.label, outline.kind) for box in boxes]
        except UnreadableFile as error:
            problems.append(error)

    remark = ""
    if canvas.is_crop:
        places = _crop_places(source, canvas, recipe)
    else:
        places = _lesion_places(lesions, canvas, recipe)
        own_shares = [placement.background_share(canvas.breast, each.box) for each in places]
        places = places if source.gives_lesions else []
        if source.label in words.LESIONS and not source.outlines:
            remark = "is abnormal but has no outline, so it gives no patches"
        elif source.has_other_lesions or problems:
            remark = "shows a breast with lesions not outlined, so it gives no normal patches"
        else:
            random = np.random.default_rng(int(mammogram.digest, 16))
            wanted = own_shares * recipe.normals
            if not lesions and len(lesion_shares) and source.label == words.NORMAL:
                wanted = list(random.choice(lesion_shares, 2 * recipe.normals))
            label = words.NORMAL if lesions else source.label
            tiles = _other_tissue(canvas, mask, lesions, recipe, wanted, random)
            places += [_Place(box, label) for box in tiles]

    held = canvas.held
    if not held and any(not canvas.breast[each.box.slices].any() for each in lesions):
        held = "an outlined lesion lies outside its mask"
    patches, pixels = _cut_out(canvas, places, recipe.size_px)
    overview = _overview(canvas, mammogram.grey)
    facts = Facts(
        mammogram.digest,
        header.rows,
        header.columns,
        canvas.spacing_mm,
        canvas.is_assumed,
        canvas.is_crop,
        8 * canvas.codes.itemsize,
        fingerprint(overview),
        threshold,
        held,
        remark,
    )
    return Cut(facts, patches, pixels, overview, problems)


def outline_boxes(outline: Outline, header: Header) -> list[Box]:
    image = Box(0, 0, header.columns, header.rows)
    if outline.box_px:
        if (inside := outline.box_px.overlap(image)).area < outline.box_px.area / 4:
            raise UnreadableFile(header.path, "a lesion's box lies outside the image")
        return [inside]
    cause = "a lesion's mask is missing"
    headers = [read_header(Path(file)) for file in outline.masks]
    for each in sorted(headers, key=lambda each: -each.rows * each.columns):
        codes = load(each).codes
        if codes.max() > 32 and not is_mask(codes):
            continue
        if codes.shape != (header.rows, header.columns):
            cause = (
                f"its mask {each.path.name} is {each.columns} x {each.rows} pixels and the image"
                f" {header.columns} x {header.rows}, so that lesion is left out"
            )
        elif boxes := lesion_boxes(codes):
            return boxes
        else:
            cause = f"its mask {each.path.name} is empty"
    raise UnreadableFile(header.path, cause)


def _crop_places(source: Source, canvas: Canvas, recipe: Recipe) -> list[_Place]:
    if recipe.method == "paper":
        boxes = placement.slices(canvas.box, recipe.size_px)
    else:
        boxes = placement.around(canvas.box, canvas.box, recipe.size_px)
    return [_Place(box, source.label, source.kind) for box in boxes]


def _lesion_places(lesions: list[_Place], canvas: Canvas, recipe: Recipe) -> list[_Place]:
    if recipe.method == "paper":
        size_px = recipe.size_px
        return [e._replace(box=box) for e in lesions for box in placement.slices(e.box, size_px)]
    return [
        lesion._replace(box=box)
        for lesion in lesions
        for box in placement.around(lesion.box, canvas.box, recipe.size_px)
        # A patch that shows a cancer too must not teach that it is benign.
        if not any(
            worst(lesion.label, other.label) != lesion.label and box.overlap(other.box).area
            for other in lesions
        )
    ]


def _other_tissue(
    canvas: Canvas,
    mask: BreastMask,
    lesions: list[_Place],
    recipe: Recipe,
    wanted_shares: Sequence[float],
    random: np.random.Generator,
) -> list[Box]:
    margin_px = MARGIN_MM / canvas.spacing_mm
    keep_clear = [each.box.grown(margin_px, margin_px) for each in lesions]
    if recipe.method == "context" and wanted_shares:
        return placement.matched_normals(
            canvas.breast, keep_clear, recipe.size_px, wanted_shares, random
        )
    # Every fourth row and column tells as well as all whether a tile is worth keeping.
    grey = Pixels(np.ascontiguousarray(canvas.codes[::4, ::4]), canvas.table).grey()
    tiles = [tile for tile in tile_grid(grey, mask, recipe.size_px // 4) if not tile.rejection]
    boxes = [Box(*(4 * each for each in tile.box_px)) for tile in tiles]
    return [box for box in boxes if not any(box.overlap(each).area for each in keep_clear)]


def _cut_out(canvas: Canvas, places: list[_Place], size_px: int) -> tuple[list[Patch], Pixels]:
    # In order of position, so that a patch's place in the gallery does not give its class away.
    by_box = {canvas.stored(place.box): place for place in places}
    boxes_px = sorted(by_box, key=lambda box: (box.y, box.x))
    pixels = Pixels(np.zeros((len(boxes_px), size_px, size_px), canvas.codes.dtype), canvas.table)
    patches = []
    for codes, box_px in zip(pixels.codes, boxes_px, strict=True):
        box, label, kind = by_box[box_px]
        inside, breast = canvas.breast[box.slices], np.zeros(codes.shape, np.uint8)
        corner = slice(inside.shape[0]), slice(inside.shape[1])
        breast[corner] = inside
        if inside.size:
            cv2.copyTo(canvas.codes[box.slices], inside, codes[corner])
        grey = Pixels(codes, canvas.table).grey()
        padding = 1 - inside.size / codes.size
        patches.append(
            Patch(box_px, label, kind, padding, measure(grey, breast), fingerprint(grey))
        )
    return patches, pixels


def _overview(canvas: Canvas, grey: np.ndarray) -> np.ndarray:
    factor = min(1.0, OVERVIEW_PX / max(canvas.breast.shape))
    rows, columns = (max(1, round(side * factor)) for side in canvas.breast.shape)
    breast = cv2.resize(canvas.breast, (columns, rows), interpolation=cv2.INTER_LINEAR)
    if min(grey.shape) > 2 * max(rows, columns):
        grey = cv2.resize(grey, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR)
    return resize(grey, rows, columns) * (breast == 255)
