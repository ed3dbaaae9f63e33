"""A PACS reached by DICOM's own protocol (PS3.4 annexes A, B and C)."""

import contextlib
import socket
import ssl
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from pydicom import Dataset
from pynetdicom import AE, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.dicom.attributes import number, text
from cad_core.imaging.dicom.file import read_attributes, read_whole
from cad_core.imaging.files import plain_errors
from cad_core.pacs.query import MOST_MATCHES, RETURNED, Match, Query
from cad_core.pacs.receiver import (
    COMPRESSED,
    DOCUMENT_CLASSES,
    IMAGE_CLASSES,
    UNCOMPRESSED,
    Storage,
    receiving,
)
from cad_core.pacs.security import client_context
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.settings import Server, Station

_VERIFICATION = "1.2.840.10008.1.1"
_FIND, _MOVE, _GET = (f"1.2.840.10008.5.1.4.1.2.2.{index}" for index in (1, 2, 3))
"""The study root query and retrieve models."""
_UNKNOWN_DESTINATION = 0xA801


class DimseClient:
    def __init__(self, server: Server, station: Station) -> None:
        self._server, self._station = server, station

    def echo(self) -> None:
        with self._association([build_context(_VERIFICATION)]) as association:
            _check(association.send_c_echo())

    def find(self, query: Query) -> list[Match]:
        matches: list[Match] = []
        with self._association([build_context(_FIND)]) as association:
            keys = _identifier(dict.fromkeys(RETURNED, "") | query.keys)
            for status, found in association.send_c_find(keys, _FIND):
                _check(status)
                if found:
                    matches.append(Match.read(found))
                if len(matches) >= MOST_MATCHES:
                    association.abort()
                    break
        return matches

    def retrieve(self, study_uid: str, inbox: Inbox, progress: Progress) -> int:
        keys = _identifier({"StudyInstanceUID": study_uid})
        if self._server.retrieve == "C-MOVE":
            return self._move(keys, inbox, progress)
        storage, classes = Storage(inbox), (*IMAGE_CLASSES, *DOCUMENT_CLASSES)
        # A context agrees on one transfer syntax, so each needs its own to arrive as it is stored.
        contexts = [
            build_context(_GET),
            *(build_context(each, [*UNCOMPRESSED]) for each in classes),
            *(build_context(each, syntax) for each in IMAGE_CLASSES for syntax in COMPRESSED),
        ]
        with self._association(
            contexts,
            ext_neg=[build_role(each, scp_role=True) for each in classes],
            evt_handlers=[(evt.EVT_C_STORE, storage.store)],
        ) as association:
            return _follow(association.send_c_get(keys, _GET), storage, progress)

    def send(self, files: Sequence[Path], progress: Progress) -> None:
        kinds = set()
        for path in files:
            with plain_errors(path):
                attributes = read_attributes(path)
                kinds.add((attributes.SOPClassUID, attributes.file_meta.TransferSyntaxUID))
        contexts = [
            build_context(kind, [*UNCOMPRESSED] if syntax in UNCOMPRESSED else syntax)
            for kind, syntax in kinds
        ]
        with self._association(contexts) as association:
            for done, path in enumerate(files):
                progress(done, len(files))
                _check(association.send_c_store(read_whole(path)))

    def _move(self, keys: Dataset, inbox: Inbox, progress: Progress) -> int:
        """A receiver listens meanwhile, for this server alone, unless one has the port already."""
        station = self._station
        with (
            self._association([build_context(_MOVE)]) as association,
            contextlib.ExitStack() as own,
        ):
            caller = f"{self._server.ae_title}@{association.acceptor.address}"
            address = association.requestor.address
            only = replace(station, address=address, callers=(caller,), tls=self._server.tls)
            try:
                storage: Storage = own.enter_context(receiving(only, inbox))
            except MammoscopeError:
                if not station.listens:
                    raise
                storage = Storage(inbox)
            return _follow(
                association.send_c_move(keys, station.ae_title, _MOVE), storage, progress
            )

    @contextlib.contextmanager
    def _association(
        self, contexts: list[PresentationContext], **more: Any
    ) -> Iterator[Association]:
        server, ae = self._server, AE(self._station.ae_title)
        ae.connection_timeout = ae.acse_timeout = server.timeout_s
        ae.dimse_timeout = ae.network_timeout = server.timeout_s
        tls = (client_context(server, self._station), server.host) if server.tls else None
        if not server.host:
            raise MammoscopeError("it has no host")
        try:
            association = ae.associate(
                server.host, server.port, contexts, server.ae_title, 2**20, tls_args=tls, **more
            )
        except OSError as error:
            raise MammoscopeError(f"it cannot be reached: {error.strerror}") from error
        if not association.is_established:
            raise MammoscopeError(self._why_not(association, tls[0] if tls else None))
        try:
            yield association
        except BaseException as error:
            association.abort()
            if isinstance(error, RuntimeError):  # pynetdicom's word for a lost association
                raise MammoscopeError("the connection was lost") from error
            if isinstance(error, ValueError):  # and for a refused presentation context
                raise MammoscopeError(f"it does not accept this request: {error}") from error
            raise
        association.release()

    def _why_not(self, association: Association, tls: ssl.SSLContext | None) -> str:
        server = self._server
        if association.is_rejected:
            return f"it refused {self._station.ae_title} calling {server.ae_title}"
        if association.rejected_contexts:
            return "it does not offer this service"
        if tls:  # pynetdicom keeps a handshake's error to itself
            try:
                with socket.create_connection(
                    (server.host, server.port), server.timeout_s
                ) as plain:
                    tls.wrap_socket(plain, server_hostname=server.host).close()
            except ssl.SSLCertVerificationError as error:
                return f"its certificate is not trusted: {error.verify_message}"
            except OSError:
                pass
        return f"there is no answer from {server.address}"


def _identifier(keys: dict[str, str]) -> Dataset:
    identifier = Dataset()
    if not all(value.isascii() for value in keys.values()):
        identifier.SpecificCharacterSet = "ISO_IR 192"
    identifier.QueryRetrieveLevel = "STUDY"
    for keyword, value in keys.items():
        setattr(identifier, keyword, value)
    return identifier


def _follow(
    responses: Iterable[tuple[Dataset, Dataset | None]], storage: Storage, progress: Progress
) -> int:
    """How many objects the server says that it has delivered."""
    done = 0
    for status, _ in responses:
        done, left, failed = (
            int(number(status, f"NumberOf{kind}Suboperations") or 0)
            for kind in ("Completed", "Remaining", "Failed")
        )
        if failed and not left:
            raise MammoscopeError(
                storage.problem or f"it could not deliver {failed} of the objects"
            )
        _check(status)
        progress(done, done + left)
    return done


def _check(status: Dataset) -> None:
    if "Status" not in status:
        raise MammoscopeError("it stopped answering")
    if status.Status == _UNKNOWN_DESTINATION:
        raise MammoscopeError("it does not know this workstation's AE title as a destination")
    if code_to_category(status.Status) not in ("Success", "Pending", "Warning"):
        comment = text(status, "ErrorComment")
        raise MammoscopeError(f"it answered with status {status.Status:04X} {comment}".strip())
