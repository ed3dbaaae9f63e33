"""Results as a Comprehensive SR, on the measurement report template (PS3.16 TID 1500)."""

import copy
import uuid
from collections.abc import Mapping

import numpy as np
from highdicom import sr
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from cad_core import INTENDED_USE
from cad_core.imaging.header import Header
from cad_core.inference.findings import Finding
from cad_core.inference.manifest import Manifest
from cad_core.reporting import birads
from cad_core.reporting.dicom.source import (
    LONG_STRING_BYTES,
    Series,
    Source,
    item,
    long_string,
    stamped,
)
from cad_core.reporting.report import Report
from cad_core.reporting.results import SOFTWARE, Region, Results, describe

_LOCAL = "99MAMMOSCOPE"
_CONTAINS = sr.RelationshipTypeValues.CONTAINS
_BREAST = Code("76752008", "SCT", "Breast")
_SIDES = {"R": codes.SCT.Right, "L": codes.SCT.Left}
_KINDS = {
    "mass": Code("129788004", "SCT", "Mammographic breast mass"),
    "calcification": Code("129769006", "SCT", "Calcification Cluster"),
    "distortion": Code("129792006", "SCT", "Architectural distortion of breast"),
    "asymmetry": Code("129790003", "SCT", "Asymmetric breast tissue"),
}
_HEADINGS = {
    "Indication": Code("18785-6", "LN", "Indications for Procedure"),
    "Comparison": Code("111424", "DCM", "Comparison to previous studies"),
    "Composition": Code("129715009", "SCT", "Breast composition"),
    "Findings": Code("121071", "DCM", "Finding"),
    "Assessment": Code("111413", "DCM", "Overall Assessment"),
    "Recommendation": Code("121075", "DCM", "Recommendation"),
    "Addendum": Code("55107-7", "LN", "Addendum"),
}


def structured_report(results: Results, sources: Mapping[Header, Source]) -> Dataset:
    series, report = Series(results, 1, "Findings"), results.report
    groups = [
        _region(results, region, sources[region.image])
        for region in results.regions
        if region.image in sources
    ]
    groups += _breasts(report) if report else []
    root = sr.ContainerContentItem(codes.DCM.ImagingMeasurementReport, template_id="1500")
    root.ContentSequence = sr.ContentSequence(
        [
            *sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English")),
            *_observer(results),
            sr.CodeContentItem(
                codes.DCM.ProcedureReported,
                Code("71651007", "SCT", "Mammography"),
                sr.RelationshipTypeValues.HAS_CONCEPT_MOD,
            ),
            _container(codes.DCM.ImageLibrary, [_library(sources)]),
            *([_container(codes.DCM.ImagingMeasurements, groups)] if groups else []),
            _container(
                Code("C0034375", "UMLS", "Qualitative Evaluations"),
                [_text(*each) for each in (*results.sections, ("Intended use", INTENDED_USE))],
            ),
        ]
    )
    signature = report.signature if report else None
    evidence = [copy.deepcopy(source.identity) for source in sources.values()]
    for each in evidence:  # highdicom warns of a name with no caret, and quotes it
        each.PatientName = None
    document = sr.ComprehensiveSR(
        evidence=evidence,
        content=root,
        is_complete=signature is not None or report is None,
        is_final=signature is not None,
        **series.next_instance(),
    )
    if report and signature:
        document.VerificationFlag = "VERIFIED"
        document.VerifyingObserverSequence = [
            item(
                VerifyingObserverName=_person(each.signer),
                VerifyingObserverIdentificationCodeSequence=[],
                VerifyingOrganization="Not stated",
                VerificationDateTime=f"{each.time:%Y%m%d%H%M%S%z}",
            )
            for each in (signature, *report.addenda)
        ]
    document.CodingSchemeIdentificationSequence = [
        item(CodingSchemeDesignator=_LOCAL, CodingSchemeName="Mammoscope's own terms")
    ]
    return stamped(document, next(iter(sources.values())))


def _observer(results: Results) -> sr.ObservationContext:
    author = results.author
    if isinstance(author, Manifest):
        device = sr.DeviceObserverIdentifyingAttributes(
            _uid_of(author.sha256), author.title, "Mammoscope", SOFTWARE
        )
        return sr.ObservationContext(None, sr.ObserverContext(codes.DCM.Device, device))
    person = sr.PersonObserverIdentifyingAttributes(
        _person(author.signature.signer if author.signature else "Unsigned")
    )
    return sr.ObservationContext(sr.ObserverContext(codes.DCM.Person, person))


def _region(results: Results, region: Region, source: Source) -> Dataset:
    image = sr.SourceImageForRegion(
        source.identity.SOPClassUID,
        source.identity.SOPInstanceUID,
        [region.frame + 1] if region.image.frames > 1 else None,
    )
    corners = region.box_px.corners
    outline = sr.ImageRegion("POLYLINE", np.array([*corners, corners[0]], float), image)
    measurements, evaluations, algorithm = [], [], None
    notes = [_text("Origin", region.origin)]
    if isinstance(region.source, Finding):
        assert isinstance(results.author, Manifest)
        algorithm = sr.AlgorithmIdentification(results.author.name, results.author.version)
        scores = {"Lesion score": region.source.score, "Malignancy score": region.source.malignancy}
        measurements = [
            sr.Measurement(_own(name), round(score, 4), codes.UCUM.NoUnits)
            for name, score in scores.items()
        ]
        tracking, side = uid.generate_uid(None), region.image.side
    else:
        lesion, mark = region.source
        tracking, side = uid.UID(_uid_of(lesion.id)), lesion.side
        stated = lesion.descriptors | {"Clock position": lesion.clock, "Depth": lesion.depth}
        evaluations = [
            sr.QualitativeEvaluation(_own(name), _own(value))
            for name, value in stated.items()
            if value
        ]
        lengths = {"Marked extent": mark.size_mm, "Distance from nipple": lesion.nipple_mm}
        measurements = [
            sr.Measurement(_own(name), round(length, 1), codes.UCUM.Millimeter)
            for name, length in lengths.items()
            if length
        ]
        notes.append(_text("Description", describe(lesion)))
    group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(tracking, f"Finding {region.number}"),
        referenced_region=outline,
        finding_type=_KINDS[region.kind],
        algorithm_id=algorithm,
        finding_sites=[sr.FindingSite(_BREAST, _SIDES.get(side or ""))],
        measurements=measurements or None,
        qualitative_evaluations=evaluations or None,
    )[0]
    group.ContentSequence.extend(notes)
    return group


def _breasts(report: Report) -> list[Dataset]:
    groups: list[Dataset] = []
    for side, breast in report.breasts.items():
        chosen = (
            (codes.DCM.AssessmentCategory, breast.assessment, birads.ASSESSMENTS),
            (_HEADINGS["Composition"], breast.composition, birads.COMPOSITIONS),
        )
        evaluations = [
            sr.QualitativeEvaluation(name, Code(f"BIRADS-{key}", _LOCAL, f"{key} - {terms[key]}"))
            for name, key, terms in chosen
            if key
        ]
        if evaluations:
            groups += sr.MeasurementsAndQualitativeEvaluations(
                sr.TrackingIdentifier(identifier=f"{_SIDES[side].meaning} breast"),
                finding_sites=[sr.FindingSite(_BREAST, _SIDES[side])],
                qualitative_evaluations=evaluations,
            )
    return groups


def _library(sources: Mapping[Header, Source]) -> sr.ContainerContentItem:
    images = [
        sr.ImageContentItem(
            codes.SCT.Source,
            source.identity.SOPClassUID,
            source.identity.SOPInstanceUID,
            relationship_type=_CONTAINS,
        )
        for source in sources.values()
    ]
    return _container(codes.DCM.ImageLibraryGroup, images)


def _container(name: Code, content: list) -> sr.ContainerContentItem:
    container = sr.ContainerContentItem(name, False, relationship_type=_CONTAINS)
    container.ContentSequence = sr.ContentSequence(content)
    return container


def _text(heading: str, text: str) -> sr.TextContentItem:
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return sr.TextContentItem(
        _HEADINGS.get(heading) or _own(heading), "\r\n".join(lines), _CONTAINS
    )


def _own(term: str) -> Code:
    return Code("".join(filter(str.isalnum, term.title()))[:16], _LOCAL, term)


def _person(name: str) -> str:
    """The whole of a typed name as the family name: which part is which is not known."""
    return long_string(name.replace("^", " "), LONG_STRING_BYTES - 1) + "^"


def _uid_of(name: str) -> str:
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, name).int}"
