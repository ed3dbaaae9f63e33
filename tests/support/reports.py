"""Studies and reports for tests, and the checks of what is written from them."""

import shutil
import subprocess

import pytest

from cad_core.imaging.files import scan
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import load
from cad_core.imaging.studies import group_studies
from cad_core.reporting.report import Breast, Lesion, Mark, Report, Signed
from tests.support.images import write_exam

BOX = Box(2, 1, 5, 4)
JANE = {"PatientName": "Doe^Jane", "PatientBirthDate": "19600203"}


def write_with_prior(folder):
    """One patient's study 1.2.24 and its prior 1.2.22."""
    return [
        path
        for year in (24, 22)
        for path in write_exam(
            folder / f"{year}",
            seed=10 * year,
            StudyDate=f"20{year}0301",
            StudyInstanceUID=f"1.2.{year}",
            **JANE,
        )
    ]


def study_of(*paths):
    return group_studies(scan(paths).headers)[0]


def report_on(image, box_px=BOX, signer="Dr A", **fields):
    mammogram = load(image)
    mark = Mark(image.id, mammogram.digest, image.view or "", mammogram.frame, box_px, 12.0)
    lesion = Lesion(
        "a", image.side or "L", (mark,), "mass", {"Margin": "Spiculated"}, "2 o'clock", "Middle", 40
    )
    return Report(
        lesions=(lesion,),
        breasts={"L": Breast("b", "4C"), "R": Breast("b", "1")},
        recommendation="Tissue diagnosis",
        signature=Signed.now(signer, "") if signer else None,
        **fields,
    )


def output_of(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.returncode, done.stdout + done.stderr


def assert_valid(path):
    said = output_of("dciodvfy", path)[1]
    assert [line for line in said.splitlines() if line.startswith("Error")] == [], path.name
    if "-SR-" in path.name:
        status, said = output_of("dsrdump", path)
        assert (status, [line for line in said.splitlines() if line[:2] in ("E:", "F:")]) == (0, [])
