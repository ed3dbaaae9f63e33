"""The classes and splits of a data set, and the words that tables and folders use for them."""

import re
from collections.abc import Mapping

from cad_core.curation.tables import squeezed
from cad_core.errors import MammoscopeError

SPLITS = ("train", "validation", "test")
UNUSED = "unused"
NOT_TEST = "train or validation"
NORMAL, BENIGN, MALIGNANT, ABNORMAL, UNLABELLED = LABELS = (
    "normal",
    "benign",
    "malignant",
    "abnormal",
    "unlabelled",
)
LESIONS = (BENIGN, ABNORMAL, MALIGNANT)
"""From the least to the most worrying."""
MASS, CALCIFICATION = "mass", "calcification"
UNKNOWN_PATIENT = "unknown:"
"""Starts a name that only stands in for a missing patient id."""


def _meanings(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


LABEL_WORDS = _meanings(
    normal="normal normals norm n negative healthy nofinding",
    benign="benign benigns b benignwithoutcallback benignmass benignmasses benigncalcification"
    " benigncalcifications",
    malignant="malignant malign m cancer cancers malignantmass malignantmasses"
    " malignantcalcification malignantcalcifications",
    abnormal="abnormal positive lesion mass masses calcification calcifications",
    unlabelled="unlabelled unlabeled unknown",
)
SPLIT_WORDS = _meanings(
    train="train training tr",
    validation="validation valid val va dev",
    test="test testing te",
    unused="unused",
)
SIDE_WORDS = _meanings(L="l lt left", R="r rt right")
YES_OR_NO = _meanings(yes="1 10 y yes true x", no="0 00 n no false")


def meaning(column: str, text: str, words: Mapping[str, str], advice: str = "") -> str:
    """Nothing for an empty cell; a word that is not known is never guessed at."""
    if text and squeezed(text) not in words:
        allowed = ", ".join(dict.fromkeys(words.values()))
        raise ValueError(f"{column} is {text!r}, not one of {allowed}{advice}")
    return words.get(squeezed(text), "")


def patient_key(text: str) -> str:
    """A spreadsheet turns 007 into 7 or 7.0. Joining two patients is safer than splitting one."""
    if number := re.fullmatch(r"(\d+)(\.0+)?", text):
        return number[1].lstrip("0") or "0"
    return " ".join(text.casefold().split())


def is_known(patient: str) -> bool:
    return not patient.startswith(UNKNOWN_PATIENT)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def kind_in(text: str) -> str:
    is_mass, is_calcification = MASS in text.lower(), "calc" in text.lower()
    return "" if is_mass == is_calcification else MASS if is_mass else CALCIFICATION


def parse_meanings(text: str) -> dict[str, str]:
    """The user's own words for the classes, from `0=normal, 1=malignant`."""
    meanings = {}
    for pair in filter(str.strip, text.replace(";", ",").split(",")):
        word, _, label = map(str.strip, pair.partition("="))
        if not squeezed(word) or squeezed(label) not in LABEL_WORDS:
            raise MammoscopeError(f"{pair.strip()!r} is not WORD={'|'.join(LABELS[:-1])}")
        meanings[squeezed(word)] = label
    return meanings
