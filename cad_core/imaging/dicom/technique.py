"""How an image was exposed, as the corner text gives it."""

from pydicom import Dataset

from cad_core.imaging.dicom.attributes import items, number, text

_TECHNIQUE = (
    ("KVP", "{:.0f} kVp", 1),
    ("ExposureInuAs", "{:.0f} mAs", 0.001),
    ("CompressionForce", "{:.0f} N", 1),
    ("BodyPartThickness", "{:.0f} mm thick", 1),
    ("OrganDose", "{:.2f} mGy", 100),
)


def read_technique(dataset: Dataset) -> tuple[str, ...]:
    source = next(iter(items(dataset, "XRay3DAcquisitionSequence")), dataset)
    beam = "/".join(
        filter(None, (text(source, k) for k in ("AnodeTargetMaterial", "FilterMaterial")))
    )
    figures = [
        form.format(value * factor)
        for keyword, form, factor in _TECHNIQUE
        if (value := number(source, keyword))
    ]
    return tuple(filter(None, (beam.title(), *figures)))
