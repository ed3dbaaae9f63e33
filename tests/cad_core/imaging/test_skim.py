"""Skimming must find just what pydicom does."""

import numpy as np
import pytest
from pydicom import Dataset, dcmread, uid
from pydicom.datadict import dictionary_VR, keyword_dict

from cad_core.imaging.dicom.attributes import values
from cad_core.imaging.dicom.file import read_attributes
from cad_core.imaging.dicom.skim import skim_attributes
from tests.support.images import item, write_dicom

pytestmark = pytest.mark.filterwarnings("ignore:::pydicom")


def write_nested(path, syntax=uid.ExplicitVRLittleEndian, undefined=(True, True), blob=0):
    """An icon has pixels of its own, and the patient's name comes again inside a sequence."""
    inner = item(CodeMeaning="Größe", ViewModifierCodeSequence=[item(CodeValue="1"), Dataset()])
    icon = item(Rows=2, BitsAllocated=8, PatientName="Other", PixelData=b"abcd")
    named = {"SpecificCharacterSet": "ISO_IR 192", "PatientName": "Müller^Zoë", "KVP": ""}
    dataset = dcmread(
        write_dicom(path, None, syntax, ViewCodeSequence=[inner], IconImageSequence=[icon], **named)
    )
    dataset.private_block(0x19, "Maker", create=True).add_new(1, "OB", bytes(blob))
    for element in dataset.iterall():
        if element.VR == "SQ":
            element.is_undefined_length = undefined[0]
            for each in element.value:
                each.is_undefined_length_sequence_item = undefined[1]
    dataset.save_as(path)
    return path


def assert_same(path):
    skimmed, read = skim_attributes(path), read_attributes(path)
    assert len(skimmed) == len(read)
    for keyword in (k for k in read.dir() if k in keyword_dict and " or " not in dictionary_VR(k)):
        assert values(skimmed, keyword) == values(read, keyword), keyword
    return skimmed


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
@pytest.mark.parametrize("undefined", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("blob", [0, 100_000])
def test_sequences_and_long_headers(tmp_path, syntax, undefined, blob):
    skimmed = assert_same(write_nested(tmp_path / "a", syntax, undefined, blob))
    assert not isinstance(skimmed, Dataset), "it was left to pydicom"
    assert skimmed.get("PatientName") == "Müller^Zoë"


def test_the_same_bytes_in_another_character_set(tmp_path):
    for character_set, name in (("ISO_IR 100", "Àá"), ("ISO_IR 144", "Рс")):  # noqa: RUF001
        path = write_dicom(tmp_path / "a", SpecificCharacterSet=character_set, PatientName=name)
        assert skim_attributes(path).get("PatientName") == name


def test_a_file_that_misstates_its_encoding_is_left_to_pydicom(tmp_path):
    path = write_dicom(tmp_path / "a")
    path.write_bytes(path.read_bytes().replace(b"10008.1.2.1\0", b"10008.1.2\0\0\0"))
    assert assert_same(path).get("PatientID") == "A17"


def test_real_files(data):
    for path in (data / "dicom").glob("*.dcm"):
        assert_same(path)


def test_damage_never_gives_another_patient_than_pydicom_finds(tmp_path):
    whole, compared = write_nested(path := tmp_path / "a").read_bytes(), 0
    random = np.random.default_rng(0)
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(132, len(whole) - 128)] = random.integers(256)
        path.write_bytes(damaged)
        try:
            both = [
                [str(values(read(path), each)) for each in ("PatientID", "PatientName", "Rows")]
                for read in (skim_attributes, read_attributes)
            ]
        except Exception:
            continue
        compared += 1
        assert all(theirs in (ours, "[]") for ours, theirs in zip(*both, strict=True))
    assert compared > 100
