"""Images received from the network, a folder for each study."""

from pathlib import Path
from typing import Literal

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.imaging.dicom.attributes import text
from cad_core.imaging.dicom.file import read_attributes
from cad_core.imaging.files import plain_errors
from cad_core.imaging.header import opaque_id
from cad_core.imaging.studies import Study
from cad_core.workstation.disk import size_of, write_safely
from cad_core.workstation.settings import Retention

Transfer = Literal["pull", "push"]


class InboxFull(MammoscopeError):
    pass


class Inbox:
    """Every name in it is a hash, so no received value is ever part of a path."""

    def __init__(self, home: Path, retention: Retention) -> None:
        self.folder, self._cap_bytes = home / "received", retention.received_gb * 1e9

    def study_folder(self, study_uid: str) -> Path:
        return self.folder / opaque_id(study_uid)

    def store(self, study_uid: str, instance_uid: str, content: bytes) -> None:
        """Returns only once a whole DICOM file is on disk."""
        if size_of(self.folder) + len(content) > self._cap_bytes:
            raise InboxFull("the folder of received images has reached its size cap")
        path = self.study_folder(study_uid) / f"{opaque_id(instance_uid)}.dcm"
        with staged(path, private=True) as draft:
            draft.write_bytes(content)
            with plain_errors(path):
                if not text(read_attributes(draft), "SOPInstanceUID"):
                    raise ValueError("it has no SOP Instance UID")

    def count(self, study_uid: str) -> int:
        return len(list(self.study_folder(study_uid).glob("*.dcm")))

    def begin(self, study_uid: str, transfer: Transfer) -> None:
        """The study is partial from now until `finish`, also if the program is killed."""
        write_safely(self.study_folder(study_uid) / f".partial-{transfer}", b"")

    def finish(self, study_uid: str, *transfers: Transfer) -> None:
        for transfer in transfers:
            (self.study_folder(study_uid) / f".partial-{transfer}").unlink(missing_ok=True)

    def partial_folders(self) -> set[Path]:
        return {marker.parent for marker in self.folder.glob("*/.partial-*")}


def is_partial(study: Study, partial_folders: set[Path]) -> bool:
    return any(image.path.parent in partial_folders for image in study.images)
