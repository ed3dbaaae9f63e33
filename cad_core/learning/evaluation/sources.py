"""The whole mammograms behind a data set's patches, where their files are at hand."""

import numpy as np

from cad_core.curation.canvas import source_header
from cad_core.curation.cases import Case, Lesion
from cad_core.curation.contents import CutImage
from cad_core.curation.cutting import outline_boxes
from cad_core.curation.dataset import stamp
from cad_core.curation.words import MALIGNANT, NORMAL
from cad_core.errors import MammoscopeError, Progress, UnreadableFile
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.inference.analysis import Analysis
from cad_core.inference.manifest import Kind, Manifest
from cad_core.inference.runner import Runner
from cad_core.inference.scores import logit, platt
from cad_core.learning.evaluation.whole_images import read
from cad_core.learning.patch_sets import PatchSet


def source_cases(
    patches: PatchSet, rows: np.ndarray, kind: Kind, most: int | None = None
) -> list[Case]:
    """The images of these patches that are normal or have lesions of this kind outlined.

    A lesion of no stated kind counts as a mass. An export has no images.
    """
    if not (contents := patches.contents):
        return []
    images = [
        contents.images[n] for n in np.unique(contents.image_of[patches.table["place"][rows]])
    ]
    cases = []
    for image in sorted(filter(_is_at_hand, images), key=lambda image: image.facts.digest):
        source = image.entry.source
        outlines = [each for each in source.outlines if (each.kind or "mass") == kind]
        if not (outlines or source.label == NORMAL):
            continue
        try:
            header = source_header(source)
            lesions = [
                Lesion(b, o.label == MALIGNANT) for o in outlines for b in outline_boxes(o, header)
            ]
        except UnreadableFile:
            continue  # The data set's build has named it already.
        cases.append(_case(image, header, tuple(lesions)))
        if len(cases) == most:
            break
    return cases


def score_in_place(
    patches: PatchSet, rows: np.ndarray, runner: Runner, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For a pack that needs the whole breast: each patch's chances, from the maps of its image.

    Returns those of the pack's classes, even at its operating point, and the calibrated chance of
    a lesion.
    """
    manifest, contents = runner.pack.manifest, patches.contents
    places = patches.table["place"][rows]
    numbers = np.unique(contents.image_of[places]).tolist() if contents else []
    if not contents or not all(_is_at_hand(contents.images[number]) for number in numbers):
        raise MammoscopeError(
            f"{manifest.name} reads whole mammograms, not patches: give it a folder of them, or a"
            " data set that was cut from them and can still find its source files"
        )
    chances, lesion = np.zeros((len(rows), len(manifest.classes))), np.zeros(len(rows))
    owners = contents.image_of[places]
    for done, number in enumerate(numbers):
        progress(done, len(numbers))
        image = contents.images[number]
        analysis = read(_case(image, source_header(image.entry.source)), runner, manifest)
        for index in np.flatnonzero(owners == number):
            chances[index], lesion[index] = _in_box(
                analysis, contents.box_px(places[index]), manifest
            )
    return chances, lesion


def _in_box(analysis: Analysis, box_px: Box, manifest: Manifest) -> tuple[np.ndarray, float]:
    chances, strongest = np.zeros(len(manifest.classes)), 0.0
    for scores in analysis.maps:
        peak = scores.peak_in(box_px)
        evened = platt(np.array(peak), 1, -float(logit(np.array(scores.operating_point))))
        malignancy, strongest = scores.malignancy_in(box_px), max(strongest, peak)
        for number, each in enumerate(manifest.classes):
            if each.kind == scores.kind:
                chances[number] = evened * (malignancy if each.malignant else 1 - malignancy)
    chances[[not each.kind for each in manifest.classes]] = max(0, 1 - chances.sum())
    return chances / chances.sum(), strongest


def _is_at_hand(image: CutImage) -> bool:
    return not image.facts.is_crop and stamp(image.entry.source.file) == image.entry.stamp


def _case(image: CutImage, header: Header, lesions: tuple[Lesion, ...] = ()) -> Case:
    source, split = image.entry.source, image.entry.place.split
    return Case(header.path, source.patient, split, lesions, source.side, size_mm=header.size_mm)
