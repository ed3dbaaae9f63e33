"""Results as files. The libraries that write them are slow to import, so only a call does that."""

from collections.abc import Mapping

from cad_core.imaging.header import Header
from cad_core.inference.analysis import Analysis
from cad_core.reporting.results import Results


def as_pdf(results: Results) -> bytes:
    from cad_core.reporting.pdf import write_pdf

    return write_pdf(results)


def as_dicom(results: Results, analyses: Mapping[Header, Analysis]) -> list[tuple[str, bytes]]:
    from cad_core.reporting.dicom.objects import dicom_files

    return list(dicom_files(results, analyses))
