"""Tolerant access to DICOM attributes: a missing or malformed one reads as empty."""

import contextlib
import datetime
import math
from collections.abc import MutableSequence
from typing import Any

from pydicom import Dataset
from pydicom.errors import BytesLengthException


def values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        value = dataset.get(keyword)
    except ValueError, TypeError, OverflowError, BytesLengthException:
        return []
    if value is None:
        return []
    return list(value) if isinstance(value, MutableSequence) else [value]


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return [item for item in values(dataset, keyword) if isinstance(item, Dataset)]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(str(value).strip() for value in values(dataset, keyword))


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        found = [float(value) for value in values(dataset, keyword)]
    except ValueError, TypeError:
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(dataset, keyword)), None)


def date(dataset: Dataset, keyword: str) -> datetime.date | None:
    with contextlib.suppress(ValueError):
        return datetime.date.fromisoformat(text(dataset, keyword).replace(".", ""))
    return None


def functional_group(dataset: Dataset, keyword: str, frame: int = 0) -> Dataset | None:
    """A frame's own functional group, else the shared one (PS3.3 C.7.6.16)."""
    own = items(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    for groups in own + items(dataset, "SharedFunctionalGroupsSequence"):
        if found := items(groups, keyword):
            return found[0]
    return None
