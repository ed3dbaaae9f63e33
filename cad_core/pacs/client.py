"""What the window and the command line ask of a PACS, whichever way it is reached."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.imaging.studies import is_placeholder
from cad_core.pacs.dimse import DimseClient
from cad_core.pacs.query import Match, Query
from cad_core.pacs.web import WebClient
from cad_core.reporting.store import ReportStore
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox
from cad_core.workstation.settings import Server, Settings, Station


@dataclass
class Fetched:
    folders: list[Path] = field(default_factory=list)
    """Those that hold anything, whole or partial; the study asked for comes first."""
    errors: list[MammoscopeError] = field(default_factory=list)


class Pacs:
    def __init__(self, server: Server, station: Station, password: str = "") -> None:
        """`password` is one to try before it is put in the keyring."""
        self._name = server.name
        self._client = (
            WebClient(server, station, password)
            if server.protocol == "DICOMweb"
            else DimseClient(server, station)
        )

    def echo(self) -> None:
        with self._named():
            self._client.echo()

    def find(self, query: Query) -> list[Match]:
        """Newest first."""
        with self._named():
            matches = [match for match in self._client.find(query) if match.study_uid]
        return sorted(matches, key=lambda match: str(match.date or ""), reverse=True)

    def priors(self, study: Match) -> list[Match]:
        """The answers are checked, since a server takes `*` and `?` in an id for wildcards."""
        patient = study.patient
        if is_placeholder(patient.id) or not study.date:
            return []
        return [
            each
            for each in self.find(Query(patient_id=patient.id))
            if (each.patient.id, each.patient.issuer) == (patient.id, patient.issuer)
            if len({each.patient.birth_date, patient.birth_date} - {None}) < 2
            if each.date and each.date < study.date
        ]

    def fetch(
        self, study: Match, priors: int, inbox: Inbox, progress: Progress = no_progress
    ) -> Fetched:
        """A study and its latest priors. What arrived before a failure is kept, as partial."""
        fetched, wanted = Fetched(), [study]
        try:
            self._retrieve(study, inbox, progress)
            wanted += self.priors(study)[:priors] if priors else []
            for prior in wanted[1:]:
                self._retrieve(prior, inbox, progress)
        except MammoscopeError as error:
            fetched.errors.append(error)
        uids = [each.study_uid for each in wanted]
        fetched.folders = [inbox.study_folder(each) for each in uids if inbox.count(each)]
        return fetched

    def send(self, files: Sequence[Path], progress: Progress = no_progress) -> None:
        if not files:  # a server would find nothing to refuse, and it would pass for sent
            raise MammoscopeError("the files to be sent are missing")
        with self._named():
            self._client.send(files, progress)

    def _retrieve(self, study: Match, inbox: Inbox, progress: Progress) -> None:
        uid = study.study_uid
        was_whole = inbox.study_folder(uid) not in inbox.partial_folders()
        if not (was_whole and study.instances and inbox.count(uid) >= study.instances):
            inbox.begin(uid, "pull")
        with self._named():
            expected = max(self._client.retrieve(uid, inbox, progress), study.instances or 1)
            if inbox.count(uid) < expected:
                raise MammoscopeError(f"only {inbox.count(uid)} of {expected} objects arrived")
        inbox.finish(uid, "pull", "push")

    @contextlib.contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except MammoscopeError as error:
            raise MammoscopeError(f"{self._name}: {error}") from error


def deliver(home: Path, settings: Settings, progress: Progress = no_progress) -> dict[str, str]:
    """Sends what is in the outbox. Returns why any parcel is still there, by its id."""
    outbox, problems = Outbox(home), {}
    for parcel in outbox.parcels():
        try:
            pacs = Pacs(settings.server(parcel.server), settings.station)
            pacs.send(outbox.files(parcel), progress)
        except MammoscopeError as error:
            problems[parcel.id] = str(error)
            continue
        if parcel.addenda is not None:
            ReportStore(home).note_sent(parcel.study_id, parcel.addenda)
        outbox.remove(parcel)
    return problems
