"""Results that the reader has sent, kept until their server has confirmed every one."""

import datetime
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from cad_core.curation.storage import refuse_newer
from cad_core.errors import MammoscopeError
from cad_core.workstation.disk import write_safely

FORMAT_VERSION = 1
_LABEL = "parcel.json"


class Parcel(Struct, frozen=True):
    id: str
    server: str
    study_id: str = ""
    patient_ids: tuple[str, ...] = ()
    addenda: int | None = None
    """How many the report had, if the parcel holds a signed report."""
    format: int = FORMAT_VERSION

    @property
    def time(self) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(int(self.id, 16) / 1e9)


class Outbox:
    def __init__(self, home: Path) -> None:
        self.folder = home / "outbox"

    def add(self, label: Parcel, files: Iterable[bytes]) -> Parcel:
        """The label is written last, so half a parcel is never sent."""
        parcel = msgspec.structs.replace(label, id=f"{time.time_ns():x}")
        try:
            for number, content in enumerate(files):
                write_safely(self.folder / parcel.id / f"{number:04}.dcm", content)
            write_safely(self.folder / parcel.id / _LABEL, msgspec.json.encode(parcel))
        except BaseException:
            self.remove(parcel)
            raise
        return parcel

    def parcels(self) -> list[Parcel]:
        return [parcel for folder in self.labelled_folders() if (parcel := _read_label(folder))]

    def labelled_folders(self) -> list[Path]:
        return sorted(label.parent for label in self.folder.glob(f"*/{_LABEL}"))

    def files(self, parcel: Parcel) -> list[Path]:
        return sorted((self.folder / parcel.id).glob("*.dcm"))

    def remove(self, parcel: Parcel) -> None:
        if (folder := self.folder / parcel.id).exists():
            (folder / _LABEL).unlink(missing_ok=True)  # first, for the same reason as in `add`
            shutil.rmtree(folder)


def _read_label(folder: Path) -> Parcel | None:
    try:
        parcel = msgspec.json.decode((folder / _LABEL).read_bytes(), type=Parcel)
        # The id is made into a path, and the label may have come in someone else's backup.
        if parcel.id != folder.name or not re.fullmatch("[0-9a-f]{1,16}", parcel.id):
            raise ValueError("its label names another folder")
    except FileNotFoundError:  # sent meanwhile
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise MammoscopeError(f"{folder} is damaged, so delete it: {error}") from error
    refuse_newer(folder, parcel.format, FORMAT_VERSION)
    return parcel
