"""Finding studies on a PACS, and retrieving them with their priors."""

import datetime

from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTreeWidgetItem, QWidget

from app.forms.fields import Choice
from app.forms.question import Question
from app.pacs.link import Link, connect
from app.widgets import button, fit_columns, label, letters_px, row, select_row, table
from cad_core.pacs.query import MOST_MATCHES, Match, Query
from cad_core.workstation.settings import Settings

_DAYS = {"0": "Today", "7": "Last 7 days", "30": "Last 30 days"}
_PRIORS = {"1": "With the latest prior", "2": "With two priors", "0": "Without priors"}


class Search(Question):
    def __init__(self, parent: QWidget, link: Link, settings: Settings) -> None:
        super().__init__(parent, "Search a PACS", "Retrieve")
        self._link, self._settings = link, settings
        self._matches: list[Match] = []
        self._server = settings.servers[0]
        self.server = Choice([server.name for server in settings.servers])
        self.server.show_value(link.server_name)
        self.name, self.patient_id, self.accession = lines = [
            QLineEdit(placeholderText=text) for text in ("Family name", "Patient id", "Accession")
        ]
        self.days, self.priors = Choice(_DAYS, "Any date"), Choice(_PRIORS)
        for choice, letters in ((self.server, 9), (self.days, 9), (self.priors, 16)):
            choice.setMinimumContentsLength(letters)
        self.table = table("Patient", "Id", "Born", "Study", "Images", "Accession", "Description")
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.itemDoubleClicked.connect(self.action.click)
        self.table.itemSelectionChanged.connect(self._offer)
        self.state = label("Enter searches", "quiet", wrap=False)
        self.fields.addRow(row(self.server, *lines, self.days, button("Search", self.search)))
        self.fields.addRow(self.table)
        self.buttons.insertWidget(0, self.state)
        self.buttons.insertWidget(2, self.priors)
        for line in lines:
            line.returnPressed.connect(self.search)
        self.days.chosen.connect(self.search)
        self.finished.connect(link.asking.cancel_all)
        self.resize(letters_px(self, 135), letters_px(self, 65))
        self._offer()
        self.name.setFocus()

    def search(self) -> None:
        days = self.days.value
        since = datetime.date.today() - datetime.timedelta(int(days)) if days else None
        query = Query(self.name.text(), self.patient_id.text(), self.accession.text(), since)
        self._server = server = self._settings.server(self.server.value)
        self._link.server_name = server.name
        self._list([], "Searching…")
        self._link.asking.submit(
            "search",
            lambda _: connect(server, self._settings.station).find(query),
            self._found,
            lambda error: self._list([], "", str(error)),
        )

    def act(self) -> None:
        """The first opens when it has come; the others join the worklist."""
        rows = sorted(map(self.table.indexOfTopLevelItem, self.table.selectedItems()))
        for line in rows:
            priors = int(self.priors.value)
            self._link.retrieve(self._server, self._matches[line], priors, line == rows[0])

    def _found(self, matches: list[Match]) -> None:
        count = f"{len(matches) or 'No'} {'study' if len(matches) == 1 else 'studies'}"
        self._list(matches, count + "; there may be more" * (len(matches) >= MOST_MATCHES))
        select_row(self.table, 0)
        if matches:
            self.table.setFocus()

    def _list(self, matches: list[Match], state: str, problem: str = "") -> None:
        self._matches = matches
        self.table.clear()
        for match in matches:
            who = match.patient.title, match.patient.id, match.patient.birth_date
            cells = *who, match.date, match.instances, match.accession, match.description
            self.table.addTopLevelItem(QTreeWidgetItem([str(cell or "") for cell in cells]))
        fit_columns(self.table)
        self.state.setText(state)
        self.problem.setText(problem)
        self._offer()

    def _offer(self) -> None:
        self.action.setEnabled(bool(self.table.selectedItems()))
