"""Images gathered into studies, and studies into patients."""

import datetime
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import attrgetter

from cad_core.imaging.header import Header, Label, Patient, opaque_id

_PLACEHOLDER = re.compile(
    r"0*|X+|9{4,}|1{4,}|1|123(4(5(6(7(8(90?)?)?)?)?)?)?|ANON(YM(OUS|I[SZ]ED)?)?(ID|PATIENT)?"
    r"|UNK(NOWN)?|NONE|NULL|NA|NO(PATIENT)?ID|(PATIENT)?ID|PATIENT|TEST|DEMO|REMOVED|REDACTED"
    r"|DEIDENTIFIED|EMPTY|DEFAULT"
)


@dataclass(frozen=True)
class Study:
    key: tuple[Hashable, Hashable]
    """The patient's key, then the study's own."""
    images: tuple[Header, ...]
    is_prior: bool = False
    """Whether a later mammogram of the same patient is known."""
    known_as: str = ""
    """Its id from when it was first read, perhaps with fewer or more of its images."""

    @property
    def patient(self) -> Patient:
        return self.images[0].patient

    @cached_property
    def date(self) -> datetime.date | None:
        return max((image.study_date for image in self.images if image.study_date), default=None)

    @property
    def mammograms(self) -> list[Header]:
        """The images that are there to be read."""
        return [image for image in self.images if Label.NOT_BREAST not in image.labels]

    @cached_property
    def patient_id(self) -> str:
        """Unlike `key`, the same whatever else is open, and free of names and numbers."""
        return self._patient_id(self._born)

    @property
    def _born(self) -> str:
        return max(str(image.patient.birth_date or "") for image in self.images)

    def _patient_id(self, born: str) -> str:
        patient = self.patient
        alone = (patient.name, self.images[0].study_uid or self.images[0].path.resolve())
        return opaque_id(patient.id, patient.issuer, born, *alone * is_placeholder(patient.id))

    @cached_property
    def address(self) -> str:
        """Its UID or its files' names, which another exam may come to have."""
        return opaque_id(self._patient_id(""), self.key[1])

    @cached_property
    def traits(self) -> dict[str, str]:
        """What tells it from another exam at its address: birth date and, with no UID, pixels."""
        unnamed = (each for each in self.images if not (each.is_dicom and each.study_uid))
        born = {"born": opaque_id(self.address, self._born)} if self._born else {}
        return {image.id: image.fingerprint for image in unnamed} | born

    @cached_property
    def id(self) -> str:
        return self.known_as or opaque_id(self.address, *sorted(self.traits.items()))


def priors_of(study: Study, studies: Iterable[Study]) -> list[Study]:
    """The same patient's earlier mammograms, newest first. An undated study is nobody's prior."""
    earlier = [
        each
        for each in studies
        if each.key[0] == study.key[0] and each.date and study.date and each.date < study.date
        if each.mammograms
    ]
    return sorted(earlier, key=lambda each: str(each.date), reverse=True)


def group_studies(headers: Iterable[Header]) -> list[Study]:
    """Patients in the order first met, each with the newest study first."""
    headers = list(headers)
    births: dict[Hashable, set[datetime.date]] = defaultdict(set)
    for patient in {header.patient for header in headers}:
        if patient.birth_date:
            births[patient.id, patient.issuer].add(patient.birth_date)
    patients: dict[Hashable, dict[Hashable, list[Header]]] = defaultdict(lambda: defaultdict(list))
    for header in headers:
        patient = header.patient
        if is_placeholder(patient.id):
            patient_key: Hashable = (patient, header.study_uid or header.path)
        else:
            # A missing birth date is no difference, unless there are two that it could be.
            disputed = len(births[patient.id, patient.issuer]) > 1
            patient_key = (patient.id, patient.issuer, patient.birth_date if disputed else None)
        patients[patient_key][header.study_uid or header.study_date].append(header)
    studies = []
    for patient_key, exams in patients.items():
        own = [Study((patient_key, key), tuple(images)) for key, images in exams.items()]
        own.sort(key=lambda study: study.date or datetime.date.min, reverse=True)
        latest = next((study.date for study in own if study.mammograms), None)
        studies += [
            Study(study.key, study.images, bool(study.date and latest and study.date < latest))
            for study in own
        ]
    return studies


def without_copies(headers: Iterable[Header]) -> list[Header]:
    """The first of each image that is in several files, as after both a CD and a retrieval."""
    kept: list[Header] = []
    namesakes: dict[Hashable, list[Header]] = {}
    for each in headers:
        others = namesakes.setdefault((each.patient, each.study_uid or each.path, each.id), [])
        if not any(_is_copy(each, other) for other in others):
            others.append(each)
            kept.append(each)
    return kept


def _is_copy(image: Header, other: Header) -> bool:
    """A UID alone does not tell: some anonymisers give a view and its repeat the same one."""
    if image.fingerprint == other.fingerprint:
        return True
    facts = attrgetter("rows", "columns", "frames", "acquired", "labels")
    is_recoded = image.transfer_syntax != other.transfer_syntax
    return bool(image.instance_uid) and is_recoded and facts(image) == facts(other)


@lru_cache(16)
def is_placeholder(patient_id: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", patient_id.upper())))
