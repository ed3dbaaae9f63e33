"""The models on offer, and those that the reader has chosen."""

from PySide6.QtCore import QObject, Signal

from app.reading.models.runners import Runners
from app.workstation.preferences import Preferences
from cad_core.errors import MammoscopeError
from cad_core.inference.lineup import Lineup, Sweep, lineups, packs_of
from cad_core.inference.pack import Pack
from cad_core.workstation.packs import all_packs


class Models(QObject):
    changed = Signal()
    """Other models are chosen, or on offer."""

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = preferences
        self.runners = Runners(preferences.home)
        self.packs: list[Pack] = []
        self.errors: list[MammoscopeError] = []
        self.offered: dict[str, Lineup] = {}
        self.chosen: tuple[Lineup, ...] = ()
        """One, or two side by side."""
        self.sweeps: tuple[Sweep, ...] = ()
        """Those of `chosen`, in the order in which they run and are listed."""
        self._last_alone = ""
        self.reread()
        preferences.changed.connect(self._take_choice)

    @property
    def in_use(self) -> list[Pack]:
        return packs_of(self.sweeps)

    @property
    def is_side_by_side(self) -> bool:
        return len(self.chosen) > 1

    def reread(self) -> None:
        """After a pack has been added or removed."""
        packs, errors = all_packs(self._preferences.home)
        if (packs, [*map(str, errors)]) != (self.packs, [*map(str, self.errors)]):
            self.packs, self.errors, self.chosen = packs, errors, ()
            self.offered = {each.name: each for each in lineups(packs)}
            self._take_choice()

    def choose(self, *names: str) -> None:
        self._preferences.change(models=names)

    def choose_next(self) -> None:
        names = list(self.offered)
        self.choose(names[(names.index(self.chosen[0].name) + 1) % len(names)])

    def toggle_side_by_side(self) -> None:
        if self.is_side_by_side:
            self.choose(self._last_alone)
        else:
            names = dict.fromkeys(pack.name for pack in (*self.in_use, *self.packs))
            self.choose(*list(names)[:2])

    def _take_choice(self) -> None:
        """A model that has gone gives way to the default."""
        names = [name for name in self._preferences.now.models if name in self.offered]
        names = list(dict.fromkeys(names or list(self.offered)[:1]))[:2]
        if (chosen := tuple(self.offered[name] for name in names)) != self.chosen:
            self.chosen = chosen
            self.sweeps = tuple(dict.fromkeys(sweep for each in chosen for sweep in each.sweeps))
            if not self.is_side_by_side:
                self._last_alone = names[0]
            self.runners.keep_only(self.in_use)
            self.changed.emit()
