"""A storage provider that takes objects from listed callers into the inbox."""

import contextlib
from collections.abc import Iterator

from pydicom import uid
from pynetdicom import AE, evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from cad_core.errors import MammoscopeError, UnreadableFile
from cad_core.imaging.dicom.attributes import text
from cad_core.pacs.security import receiver_context
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.settings import Station

IMAGE_CLASSES = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.UltrasoundImageStorage,
)
DOCUMENT_CLASSES = (
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.EncapsulatedPDFStorage,
    uid.BasicTextSRStorage,
    uid.EnhancedSRStorage,
    uid.ComprehensiveSRStorage,
    uid.MammographyCADSRStorage,
    uid.XRayRadiationDoseSRStorage,
    uid.KeyObjectSelectionDocumentStorage,
)
UNCOMPRESSED = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
COMPRESSED = [
    *(uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.RLELossless),
    *(uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless, uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit),
]
"""Lossy ones last, so that they are agreed only when nothing else is offered."""
SUCCESS, _OUT_OF_RESOURCES, _CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
_REJECTED_CALLER = (0x01, 0x01, 0x03)


class Storage:
    """Answers C-STORE requests. `problem` is why the last one to be refused was."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self.problem = ""

    def store(self, event: evt.Event) -> int:
        study, instance = (text(event.dataset, k) for k in ("StudyInstanceUID", "SOPInstanceUID"))
        try:
            self._inbox.store(study, instance, event.encoded_dataset())
        except UnreadableFile as error:
            self.problem = f"an image was refused: {error.cause}"
            return _CANNOT_UNDERSTAND
        except MammoscopeError as error:
            self.problem = str(error)
            return _OUT_OF_RESOURCES
        return SUCCESS


class Receiver(Storage):
    """A pushed study is partial unless its sender stored all it tried to and said goodbye."""

    def __init__(self, station: Station, inbox: Inbox) -> None:
        super().__init__(inbox)
        self._callers = {caller.strip() for caller in station.callers} - {""}
        if not self._callers:
            raise MammoscopeError("the receiver accepts only listed callers, and none is listed")
        self._is_whole: dict[Association, dict[str, bool]] = {}
        self._ae = AE(station.ae_title)
        self._ae.require_called_aet = True
        self._ae.maximum_pdu_size = 2**20
        self._ae.add_supported_context(Verification)
        for sop_class in (*IMAGE_CLASSES, *DOCUMENT_CLASSES):
            self._ae.add_supported_context(sop_class, [*UNCOMPRESSED, *COMPRESSED])
        handlers: list = [
            (evt.EVT_REQUESTED, self._admit),
            (evt.EVT_C_STORE, self.store),
            (evt.EVT_RELEASED, self._released),
            (evt.EVT_ABORTED, lambda event: self._is_whole.pop(event.assoc, None)),
        ]
        context = receiver_context(station) if station.tls else None
        address = station.address, station.port
        try:
            self._ae.start_server(address, False, context, handlers)
        except OSError as error:
            where = f"{station.address}:{station.port}"
            raise MammoscopeError(f"cannot listen on {where}: {error.strerror}") from error

    def close(self) -> None:
        self._ae.shutdown()

    def store(self, event: evt.Event) -> int:
        study = text(event.dataset, "StudyInstanceUID")
        studies = self._is_whole.setdefault(event.assoc, {})
        if study not in studies:
            try:
                self._inbox.begin(study, "push")
            except MammoscopeError:
                return _OUT_OF_RESOURCES
        was_whole, studies[study] = studies.get(study, True), False
        status = super().store(event)
        studies[study] = was_whole and status == SUCCESS
        return status

    def _admit(self, event: evt.Event) -> None:
        caller = event.assoc.requestor
        title = caller.primitive.calling_ae_title.strip()  # type: ignore[union-attr]
        if "@" in title or not self._callers & {title, f"{title}@{caller.address}"}:
            event.assoc.acse.send_reject(*_REJECTED_CALLER)
            event.assoc.kill()

    def _released(self, event: evt.Event) -> None:
        for study, is_whole in self._is_whole.pop(event.assoc, {}).items():
            if is_whole:
                self._inbox.finish(study, "push")


@contextlib.contextmanager
def receiving(station: Station, inbox: Inbox) -> Iterator[Receiver]:
    with contextlib.closing(Receiver(station, inbox)) as receiver:
        yield receiver
