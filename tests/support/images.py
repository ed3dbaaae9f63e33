"""Made-up mammograms and DICOM files."""

import cv2
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

MASS_AT = (0.25, 0.38)
"""Where the phantom's mass is, as shares of its width and height."""


def phantom(rows=900, columns=600, seed=0, background=0, mass=True):
    """An 8-bit breast with its chest wall on the left, and its true mask."""
    y, x = np.mgrid[:rows, :columns]
    radius = np.hypot(x / (0.62 * columns), (y - 0.48 * rows) / (0.4 * rows))
    noise = np.random.default_rng(seed).normal(size=(rows, columns))
    texture = cv2.GaussianBlur(noise, (0, 0), rows / 200)
    grey = (130 + 8 * texture / texture.std()) * np.clip(1 - radius**2, 0, 1) ** 0.25
    if mass:
        distance = np.hypot(x - MASS_AT[0] * columns, y - MASS_AT[1] * rows) / (rows / 28)
        grey += 75 * np.clip(1 - distance**2, 0, 1) ** 0.4
    return (background + grey).clip(0, 255).astype(np.uint8), radius < 1


def item(**attributes):
    dataset = Dataset()
    dataset.update({name: value for name, value in attributes.items() if value is not None})
    return dataset


def write_dicom(path, pixels=None, syntax=uid.ExplicitVRLittleEndian, encode=None, **attributes):
    """`encode` makes a frame's compressed bytes. An attribute given as None is left out."""
    pixels = np.arange(64, dtype=np.uint16).reshape(8, 8) if pixels is None else pixels
    bits = attributes.get("BitsStored", 8 * pixels.itemsize)
    defaults = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": uid.generate_uid(),
        "PatientID": "A17",
        "Modality": "MG",
        "Rows": pixels.shape[-2],
        "Columns": pixels.shape[-1],
        "NumberOfFrames": len(pixels) if pixels.ndim == 3 else None,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
    }
    dataset = item(**defaults | attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    if encode:
        frames = pixels if pixels.ndim == 3 else [pixels]
        dataset.PixelData = encapsulate([bytes(encode(frame)) for frame in frames])
    else:
        dataset.PixelData = pixels.tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_view(path, side="L", view="CC", seed=0, **attributes):
    """A phantom at 0.2 mm a pixel that faces the way its side should."""
    grey = phantom(seed=seed)[0]
    defaults = {
        "ImageLaterality": side,
        "ViewPosition": view,
        "ImagerPixelSpacing": [0.2, 0.2],
        "WindowCenter": 128,
        "WindowWidth": 256,
    }
    return write_dicom(path, grey[:, ::-1] if side == "R" else grey, **defaults | attributes)


def write_exam(folder, seed=0, **attributes):
    views = [(side, view) for view in ("CC", "MLO") for side in "RL"]
    return [
        write_view(folder / f"{index}.dcm", side, view, seed + index, **attributes)
        for index, (side, view) in enumerate(views)
    ]
