"""The studies open in the reader as a data set's sources, labelled by their findings' outcomes."""

import functools
import os
from collections.abc import Sequence

from cad_core.curation import words
from cad_core.curation.dataset import stamp
from cad_core.curation.sources.find import completed
from cad_core.curation.sources.source import Found, Options, Origin, Outline, Source, worst
from cad_core.errors import Progress, UnreadableFile
from cad_core.imaging.header import Header
from cad_core.imaging.mammogram import load
from cad_core.imaging.studies import Study
from cad_core.reporting.store import ReportStore, confirmed_lesions


def from_open_studies(
    studies: Sequence[Study], store: ReportStore, options: Options, progress: Progress
) -> Found:
    found = Found("the studies open in the reader")
    images = [(study, header) for study in studies for header in study.images]
    for done, (study, header) in enumerate(images):
        progress(done, len(images))
        try:
            source = _source(study, header, store)
        except UnreadableFile as error:
            found.errors.append(error)
            continue
        source.is_crop = options.crops and not (source.outlines or source.has_other_lesions)
        found.sources.append(source)
    if count := sum(source.has_other_lesions for source in found.sources):
        found.notes.append(
            f"{words.counted(count, 'image')} of a breast with a finding that has no outcome or is"
            " not marked in that view: no normal patches."
        )
    return completed(found, options, progress)


def _source(study: Study, header: Header, store: ReportStore) -> Source:
    digest = _digest(header, stamp(str(header.path)))
    outlines = tuple(
        Outline(
            words.MALIGNANT if each.malignant else words.BENIGN,
            words.kind_in(each.kind),
            each.box_px,
        )
        for each in confirmed_lesions(store, digest)
    )
    has_other_lesions = False
    for study_id in {study.id, *store.study_ids(digest)}:
        for lesion in store.report(study_id).lesions:
            if any(mark.digest == digest for mark in lesion.marks):
                has_other_lesions |= not lesion.outcome
            elif header.side in (None, lesion.side):
                # It is somewhere in this view. `completed` sees to views that have no outlines.
                has_other_lesions |= bool(outlines) or not (lesion.outcome and header.side)
    return Source(
        os.path.realpath(header.path),
        label=worst(words.UNLABELLED, *(outline.label for outline in outlines)),
        side=header.side or "",
        view=header.view or "",
        outlines=outlines,
        has_other_lesions=has_other_lesions,
        origin=Origin.READER,
    )


@functools.lru_cache(4096)
def _digest(header: Header, file_stamp: str) -> str:
    """Remembered, since every change to the form lists the images again."""
    return load(header).digest
