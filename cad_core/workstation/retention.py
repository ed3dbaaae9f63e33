"""Letting go of patient data: by age, by size, and on request."""

import contextlib
import math
import shutil
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from cad_core.curation.log import LOG_NAME, DecisionLog
from cad_core.curation.removal import Holdings
from cad_core.curation.storage import DRAFT_SUFFIX, drafts_of
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import scan
from cad_core.imaging.mammogram import load
from cad_core.imaging.studies import Study, group_studies
from cad_core.reporting.store import ReportStore
from cad_core.workstation import cache
from cad_core.workstation.disk import size_of
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.listings import forget_listings
from cad_core.workstation.outbox import Outbox
from cad_core.workstation.settings import Retention

_DAY_S = 86_400
_FRESH_S = 3_600
"""What arrived this recently may still be arriving, or be about to be read."""
_DRAFT_DAYS = 7
_FULL_SHARE = 0.9
"""Trimming stops short of the cap, which leaves room to receive."""


def trim(home: Path, retention: Retention, in_use: Collection[str] = ()) -> None:
    """Spares studies with unsent work, and those whose ids are `in_use`."""
    store, outbox = ReportStore(home), Outbox(home)
    held = {*in_use, *(parcel.study_id for parcel in outbox.parcels())}

    def is_spared(folder: Path) -> bool:
        return time.time() - folder.stat().st_mtime < _FRESH_S or any(
            study.id in held or store.is_unsent(study.id)
            for study in store.recognised(_studies_in(folder))
        )

    _trim(Inbox(home, retention).folder, retention.received_gb, retention.received_days, is_spared)
    _trim(home / cache.FOLDER, retention.cache_gb, retention.cache_days, lambda _: False)
    # A parcel with no label was cut short by a crash.
    _trim(outbox.folder, math.inf, 1, lambda folder: folder in outbox.labelled_folders())
    # So was a draft, such as half a restored backup beside the data folder.
    for draft in (*drafts_of(home), *home.rglob(f".*{DRAFT_SUFFIX}")):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _DRAFT_DAYS * _DAY_S:
                _delete(draft)


def received_studies(home: Path) -> list[Study]:
    return _studies_in(Inbox(home, Retention()).folder)


def remove_patient(home: Path, studies: Sequence[Study]) -> list[str]:
    """Erases all that is kept about the patient of these studies. Source files are not touched.

    Returns what the user must be told about data sets. If it is cut short, it can be repeated.
    """
    store, outbox, inbox = ReportStore(home), Outbox(home), Inbox(home, Retention())
    images = {image for study in studies for image in study.images}
    received = (image for study in received_studies(home) for image in study.images)
    holdings = Holdings(home, {image.patient.id for image in images})
    # Grouped together, since some of the patient's files may state no birth date.
    grouped = group_studies(images.union(received, holdings.sources))
    theirs = {study.key[0] for study in grouped if images.intersection(study.images)}
    everything = store.recognised(study for study in grouped if study.key[0] in theirs)
    patients = {study.patient_id for study in (*studies, *everything)}
    study_ids = {each for patient in patients for each in store.study_ids(patient)}
    study_ids |= {study.id for study in everything}
    digests = {digest for each in study_ids for digest in store.viewed(each).values()}
    images = {image for study in everything for image in study.images}
    for image in images:
        for frame in range(image.frames):
            with contextlib.suppress(UnreadableFile):  # then nothing was decided about it either
                digests.add(load(image, frame).digest)
    digests |= holdings.choose(digests, {image.path for image in images})
    for parcel in outbox.parcels():
        if patients.intersection(parcel.patient_ids) or parcel.study_id in study_ids:
            outbox.remove(parcel)
    for digest in digests:
        for entry in (home / cache.FOLDER).glob(f"*{digest}-*"):
            entry.unlink()
    DecisionLog(home / LOG_NAME).erase(digests)
    said = holdings.remove()
    store.erase(patients | study_ids)
    own = {image.path for image in images if image.path.parent.parent == inbox.folder}
    for path in own:
        path.unlink(missing_ok=True)
    forget_listings(home)
    for folder in {path.parent for path in own}:
        if not _studies_in(folder):  # a wrongly shared study UID may have put another patient here
            _delete(folder)
    return said


def _studies_in(folder: Path) -> list[Study]:
    return group_studies(scan([folder]).headers)


def _trim(top: Path, cap_gb: float, days: int, is_spared: Callable[[Path], bool]) -> None:
    entries = sorted((each.stat().st_mtime, each) for each in top.glob("[!.]*"))
    excess = size_of(top) - _FULL_SHARE * cap_gb * 1e9
    for modified, entry in entries:
        if (excess > 0 or time.time() - modified > days * _DAY_S) and not is_spared(entry):
            excess -= size_of(entry)
            _delete(entry)


def _delete(entry: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
