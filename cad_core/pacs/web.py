"""A PACS reached by DICOMweb: QIDO-RS, WADO-RS and STOW-RS (PS3.18)."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from pydicom.errors import InvalidDicomError
from requests.auth import HTTPBasicAuth

from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.dicom.attributes import items, text
from cad_core.imaging.dicom.file import read_whole
from cad_core.pacs.query import MOST_MATCHES, RETURNED, Match, Query
from cad_core.pacs.security import authority_file, secret
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.settings import Server, Station

_AS_STORED = (("application/dicom", "*"),)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class _Session(requests.Session):
    def request(self, method: Any, url: Any, *more: Any, **options: Any) -> requests.Response:
        """A wildcard needs no escape in a URL, and some servers do not undo one."""
        return super().request(method, url.replace("%2A", "*"), *more, **options)


class WebClient:
    def __init__(self, server: Server, station: Station, password: str) -> None:
        self._server, self._station, self._password = server, station, password

    def echo(self) -> None:
        with self._client() as client:
            client.search_for_studies(limit=1)

    def find(self, query: Query) -> list[Match]:
        with self._client() as client:
            found = client.search_for_studies(
                limit=MOST_MATCHES, fields=RETURNED, search_filters=query.keys
            )
            return [Match.read(Dataset.from_json(each)) for each in found]

    def retrieve(self, study_uid: str, inbox: Inbox, progress: Progress) -> int:
        """One object at a time, so that a study never has to fit in memory."""
        with self._client() as client:
            found = client.search_for_instances(study_uid, fields=["SeriesInstanceUID"])
            for done, listed in enumerate(map(Dataset.from_json, found)):
                progress(done, len(found))
                uids = study_uid, text(listed, "SeriesInstanceUID"), text(listed, "SOPInstanceUID")
                file = io.BytesIO()
                client.retrieve_instance(*uids, media_types=_AS_STORED).save_as(file)
                inbox.store(study_uid, uids[2], file.getvalue())
            return len(found)

    def send(self, files: Sequence[Path], progress: Progress) -> None:
        with self._client() as client:
            for done, path in enumerate(files):
                progress(done, len(files))
                answer = client.store_instances([read_whole(path)])
                if items(answer, "FailedSOPSequence") or not items(answer, "ReferencedSOPSequence"):
                    raise MammoscopeError("it did not confirm that it stored an object")

    @contextlib.contextmanager
    def _client(self) -> Iterator[DICOMwebClient]:
        """The libraries' messages are not passed on: they quote the URL, and so the query."""
        server = self._server
        try:
            with self._session() as session:
                client = DICOMwebClient(server.url.rstrip("/"), session, timeout=server.timeout_s)
                client.set_http_retry_params(retry=False, max_attempts=1)
                yield client
        except requests.exceptions.SSLError as error:
            raise MammoscopeError("its certificate is not trusted, or TLS failed") from error
        except requests.HTTPError as error:
            answer = error.response
            said = "an error" if answer is None else f"{answer.status_code} {answer.reason}"
            raise MammoscopeError(f"it answered {said}") from error
        except requests.TooManyRedirects as error:
            raise MammoscopeError(
                "it redirects to another address, which is not followed"
            ) from error
        except requests.JSONDecodeError as error:
            raise MammoscopeError("its answer is not DICOMweb") from error
        except requests.RequestException as error:
            raise MammoscopeError(f"there is no answer from {server.address}") from error
        except OSError as error:
            raise MammoscopeError(str(error)) from error
        except (ValueError, TypeError, KeyError, EOFError, InvalidDicomError) as error:
            raise MammoscopeError("its address or its answer is not DICOMweb") from error

    def _session(self) -> requests.Session:
        server, address = self._server, urlsplit(self._server.url)
        if address.scheme not in ("http", "https") or "@" in address.netloc:
            raise MammoscopeError("its URL must start with https:// or http://, and name no user")
        session = _Session()
        # Patient data goes to the address in the settings and by no other way.
        session.trust_env, session.max_redirects = False, 0
        session.verify = authority_file(server) or True
        session.cert = self._station.certificate_file or None
        if server.has_secret:
            if address.scheme != "https" and address.hostname not in _THIS_MACHINE:
                raise MammoscopeError("a password is sent only over https")
            password = self._password or secret(server)
            if server.user:
                session.auth = HTTPBasicAuth(server.user.encode(), password.encode())
            else:
                session.headers["Authorization"] = f"Bearer {password}"
        return session
