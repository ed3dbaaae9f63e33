"""A reader's report or a model's output in one shape, from which PDF and DICOM are written.

One `Results` has one author, so that no file mixes what a model marked with what a reader said.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cad_core import __version__
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header, Patient
from cad_core.imaging.studies import Study
from cad_core.inference.analysis import PLURALS, Analysis, not_examined
from cad_core.inference.findings import Finding
from cad_core.inference.manifest import Manifest
from cad_core.reporting import birads
from cad_core.reporting.report import SIDES, Lesion, Mark, Report, Signed

SOFTWARE = f"Mammoscope {__version__}"
MODEL_CAVEAT = "Model output, not reviewed by a reader. Scores are not the patient's risk."


@dataclass(frozen=True)
class Region:
    number: int
    image: Header
    frame: int
    box_px: Box
    kind: birads.LesionKind
    origin: str
    source: Finding | tuple[Lesion, Mark]
    model: str
    """The one that marked or proposed it, if any."""


@dataclass(frozen=True)
class Results:
    patient: Patient
    images: tuple[Header, ...]
    regions: tuple[Region, ...]
    sections: tuple[tuple[str, str], ...]
    """Headings and their text."""
    author: Report | Manifest

    @property
    def report(self) -> Report | None:
        return self.author if isinstance(self.author, Report) else None

    @property
    def title(self) -> str:
        if isinstance(self.author, Manifest):
            return f"Model output: {self.author.title}"
        return "Mammography report" if self.author.signature else "Draft report, not signed"


def reader_results(study: Study, report: Report, images: Sequence[Header]) -> Results:
    """`images` are the study's, with any side and view that the reader has set."""
    by_id = {image.id: image for image in images}
    regions = []
    for number, lesion in enumerate(report.lesions, 1):
        for mark in lesion.marks:
            if mark.image_id not in by_id:
                raise MammoscopeError(f"The {mark.view} image of finding {number} is not open.")
            place = by_id[mark.image_id], mark.frame, mark.box_px
            regions.append(
                Region(number, *place, lesion.kind, _origin(mark), (lesion, mark), mark.model)
            )
    return Results(study.patient, tuple(images), tuple(regions), sections(report), report)


def model_results(study: Study, analyses: Mapping[Header, Analysis], model: Manifest) -> Results:
    """The marks above the operating point, and what became of every image."""
    found = [(image, each) for image in analyses for each in analyses[image].findings if each.shown]
    found.sort(key=lambda pair: -pair[1].score)
    origin = f"Marked by model {model.title}"
    regions = tuple(
        Region(number, image, 0, finding.box_px, finding.kind, origin, finding, model.title)
        for number, (image, finding) in enumerate(found, 1)
    )
    # By path: the reader may have given an image another side or view than the study's.
    views: dict[Path, tuple[str, Analysis | None]]
    views = {image.path: (image.title, None) for image in study.mammograms}
    views |= {h.path: (h.title, each) for h, each in analyses.items() if h.path in views}
    outcomes = (
        f"{name}: {each.summary if each else 'Model not run'}" for name, each in views.values()
    )
    marks = [
        f"{number}. {image.title}: {each.kind}, lesion score {each.score:.2f}, "
        f"malignancy score {each.malignancy:.2f}"
        for number, (image, each) in enumerate(found, 1)
    ]
    if not marks:
        is_scored = any(each.maps for each in analyses.values())
        marks = ["Nothing marked." if is_scored else "No image was scored."]
    text = (
        ("Notice", MODEL_CAVEAT),
        ("Images", "\n".join(outcomes)),
        ("Findings", "\n".join([*marks, *_omissions(list(views.values()))])),
    )
    return Results(study.patient, tuple(analyses), regions, text, model)


def _omissions(views: Sequence[tuple[str, Analysis | None]]) -> Iterator[str]:
    """They stand among the findings, since an archive may show those alone."""
    for kind in PLURALS:
        if missed := [name for name, each in views if not each or kind not in each.kinds]:
            where = f" in {', '.join(missed)}" * (len(missed) < len(views))
            yield f"{not_examined([kind]).capitalize()}{where}."


def sections(report: Report) -> tuple[tuple[str, str], ...]:
    breasts = [(name, report.breast(side)) for side, name in SIDES.items()]
    composition = (
        f"{name}: {each.composition}, {birads.COMPOSITIONS[each.composition].lower()}"
        for name, each in breasts
        if each.composition
    )
    graded = [(name, each.assessment) for name, each in breasts] + [("Overall", report.overall)]
    assessment = (
        f"{name}: BI-RADS {grade}, {birads.ASSESSMENTS[grade].lower()}"
        for name, grade in graded
        if grade
    )
    findings = (f"{number}. {describe(each)}" for number, each in enumerate(report.lesions, 1))
    signature = report.signature
    found = (
        ("Indication", report.indication or "Not stated"),
        ("Comparison", ", ".join(map(str, report.compared)) or "None"),
        ("Composition", "\n".join(composition)),
        ("Findings", "\n".join(findings) or "None marked."),
        ("Comment", report.comment),
        ("Limitations", signature.text if signature else ""),
        ("Assessment", "\n".join(assessment)),
        ("Recommendation", report.recommendation),
        ("Signed", signed_by(signature) if signature else ""),
        *(("Addendum", f"{each.text}\n{signed_by(each)}") for each in report.addenda),
    )
    return tuple((heading, text) for heading, text in found if text.strip())


def describe(lesion: Lesion) -> str:
    what = [birads.KINDS[lesion.kind].lower()]
    what += [f"{name} {value}".lower() for name, value in lesion.descriptors.items()]
    if lesion.size_mm:
        what.append(f"marked extent {lesion.size_mm:.0f} mm")
    forms = "{}", "{} third", "{} mm from the nipple"
    where = [
        form.format(own or guess).lower() + ("" if own else " (estimated)")
        for form, own, guess in zip(forms, lesion.stated, lesion.estimated, strict=True)
        if own or guess
    ]
    views = "; ".join(f"{lesion.side}{mark.view}: {_origin(mark)}" for mark in lesion.marks)
    parts = f"{SIDES[lesion.side]} breast: {', '.join(what)}", ", ".join(where).capitalize(), views
    return ". ".join(filter(None, parts)) + "."


def signed_by(signed: Signed) -> str:
    return f"{signed.signer}, {signed.time:%Y-%m-%d %H:%M %z}"


def _origin(mark: Mark) -> str:
    if not mark.model:
        return "drawn by the reader"
    how = "accepted" if mark.box_px == mark.proposed_px else "adjusted"
    return f"proposed by model {mark.model}, {how} by the reader"
