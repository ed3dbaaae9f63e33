"""Where this user's data sets are, so that a patient can be removed from them all."""

import contextlib
import os
from pathlib import Path

from cad_core.curation.log import data_folder
from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.imaging.header import opaque_id

FOLDER = "data-sets"


def note(folder: Path) -> None:
    """A file for each, so that two windows need no lock."""
    folder = folder.resolve()
    if not (entry := data_folder() / FOLDER / opaque_id(folder)).exists():
        # A full disk must not keep a data set shut. It is noted when it is next opened.
        with contextlib.suppress(MammoscopeError), staged(entry, private=True) as draft:
            draft.write_bytes(bytes(folder))


def noted(home: Path) -> list[Path]:
    return sorted(Path(os.fsdecode(each.read_bytes())) for each in (home / FOLDER).glob("[!.]*"))
