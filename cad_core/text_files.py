"""The one reader of text that people have typed or saved."""

import math
from collections.abc import Sequence
from pathlib import Path

from cad_core.errors import UnreadableFile

LARGEST_MB = 100
UNICODE = ("utf_8", "utf_16")


def check_file(path: Path, largest_mb: int = LARGEST_MB) -> None:
    if not path.is_file():  # a pipe or a device would never end
        raise UnreadableFile(path, "there is no such file")
    if path.stat().st_size > largest_mb * 1e6:
        raise UnreadableFile(path, f"it is larger than {largest_mb:,} MB")


def read_text(path: Path, encodings: Sequence[str] = (*UNICODE, "cp1252")) -> str:
    """In the first encoding that fits. The likeliest may be wrong: É can pass for Ã‰."""
    import charset_normalizer

    try:
        check_file(path)
        content = path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, str(error.strerror).lower()) from error
    readings = charset_normalizer.from_bytes(
        content, threshold=math.inf, cp_isolation=[*encodings], preemptive_behaviour=False
    )
    if not readings:
        raise UnreadableFile(path, "save it as text in UTF-8")
    return str(min(readings, key=lambda each: encodings.index(each.encoding)))
