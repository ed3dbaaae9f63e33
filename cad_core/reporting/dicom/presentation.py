"""An image's marks as a Grayscale Softcopy Presentation State (PS3.3 A.33.1)."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydicom import DataElement, Dataset, uid
from pydicom.valuerep import DSfloat

from cad_core.imaging.dicom.attributes import functional_group, items, number
from cad_core.imaging.greyscale import Window
from cad_core.imaging.mammogram import load
from cad_core.reporting.dicom.source import Series, Source, item, long_string
from cad_core.reporting.dicom.stored_marks import MODEL_LAYER, READER_LAYER
from cad_core.reporting.results import Region


def presentation_state(series: Series, source: Source, regions: Sequence[Region]) -> Dataset:
    """A presentation state overrides the image's grey scale, so it restates the default one."""
    header, now = source.header, datetime.datetime.now()
    layer = READER_LAYER if series.results.report else MODEL_LAYER
    grey_scale = load(header, regions[0].frame).grey_scale
    vertical, horizontal = header.spacing.mm if header.spacing else (1, 1)
    area = item(
        DisplayedAreaTopLeftHandCorner=[1, 1],
        DisplayedAreaBottomRightHandCorner=[header.columns, header.rows],
        PresentationSizeMode="SCALE TO FIT",
        PresentationPixelAspectRatio=[round(1000 * vertical / horizontal), 1000],
    )
    images = item(
        SeriesInstanceUID=source.identity.SeriesInstanceUID,
        ReferencedImageSequence=[source.reference()],
    )
    return series.new(
        source,
        uid.GrayscaleSoftcopyPresentationStateStorage,
        "PR",
        Laterality=header.side or "",
        ContentLabel=f"{layer}_MARKS",
        ContentDescription=long_string(series.results.title),
        ContentCreatorName="",
        PresentationCreationDate=f"{now:%Y%m%d}",
        PresentationCreationTime=f"{now:%H%M%S}",
        ReferencedSeriesSequence=[images],
        DisplayedAreaSelectionSequence=[area],
        GraphicLayerSequence=[item(GraphicLayer=layer, GraphicLayerOrder=1)],
        GraphicAnnotationSequence=[_annotation(region, source, layer) for region in regions],
        SoftcopyVOILUTSequence=[_voi(grey_scale.windows[0])],
        PresentationLUTShape="INVERSE" if grey_scale.inverse else "IDENTITY",
        **_modality_transform(source.attributes, regions[0].frame),
    )


def _annotation(region: Region, source: Source, layer: str) -> Dataset:
    corners = region.box_px.corners
    outline = item(
        GraphicAnnotationUnits="PIXEL",
        GraphicDimensions=2,
        NumberOfGraphicPoints=5,
        GraphicData=[float(value) for point in (*corners, corners[0]) for value in point],
        GraphicType="POLYLINE",
        GraphicFilled="N",
    )
    words = f"{layer.title()} {region.number}: {region.kind}"
    if region.model:
        words += f", {'proposed ' * (layer == READER_LAYER)}by {region.model}"
    caption = item(
        AnchorPointAnnotationUnits="PIXEL",
        AnchorPoint=list(map(float, corners[3])),
        AnchorPointVisibility="N",
        UnformattedTextValue=words,
    )
    return item(
        ReferencedImageSequence=[source.reference(region.frame)],
        GraphicLayer=layer,
        GraphicObjectSequence=[outline],
        TextObjectSequence=[caption],
    )


def _voi(window: Window) -> Dataset:
    if window.lut is not None:
        first, lut = round(window.center - window.width / 2), Dataset()
        descriptor = [len(window.lut) % 0x10000, first, 16]
        lut.add(DataElement("LUTDescriptor", "SS" if first < 0 else "US", descriptor))
        lut.add(DataElement("LUTData", "OW", np.rint(window.lut * 0xFFFF).astype("<u2").tobytes()))
        return item(VOILUTSequence=[lut])
    if window.shape == "sigmoid":
        center, width, more = window.center, window.width, {"VOILUTFunction": "SIGMOID"}
    else:  # PS3.3 C.11.2.1.2.1
        center, width, more = window.center + 0.5, window.width + 1, {}
    return item(WindowCenter=_decimal(center), WindowWidth=_decimal(width), **more)


def _modality_transform(attributes: Dataset, frame: int) -> dict[str, Any]:
    stated = functional_group(attributes, "PixelValueTransformationSequence", frame) or attributes
    if luts := items(stated, "ModalityLUTSequence"):
        return {"ModalityLUTSequence": luts[:1]}
    return {
        "RescaleSlope": _decimal(number(stated, "RescaleSlope") or 1),
        "RescaleIntercept": _decimal(number(stated, "RescaleIntercept") or 0),
        "RescaleType": "US",
    }


def _decimal(value: float) -> DSfloat:
    return DSfloat(float(value), auto_format=True)
