"""The DICOM files that the checks work on."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, uid

from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.imaging.samples import sample_exams

_VIEW, _PIECE_PX, _SPACING_MM = "1-280.dcm", np.s_[1372:2332, :960], 0.05


def new_image(pixels: np.ndarray) -> Dataset:
    image = Dataset()
    image.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    image.StudyInstanceUID, image.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    image.PatientID, image.Modality = "SELF-TEST", "MG"
    image.set_pixel_data(pixels, "MONOCHROME2", 8 if pixels.itemsize == 1 else 12)
    return image


def write_piece(path: Path) -> None:
    """To be quick, no more of the sample exam than one window of any model takes."""
    view = read_header(sample_exams()[0] / _VIEW)
    image = new_image(np.ascontiguousarray(load(view).grey[_PIECE_PX]))
    image.ImageLaterality, image.ViewPosition = view.side, view.view
    image.PixelSpacing = [_SPACING_MM] * 2
    path.parent.mkdir()
    image.save_as(path, enforce_file_format=True)
