"""Which models read an image, and for what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cad_core.inference.analysis import PLURALS
from cad_core.inference.manifest import Look
from cad_core.inference.pack import DEFAULT_MODEL, Pack


@dataclass(frozen=True)
class Sweep:
    """One of a model's looks: the unit that is run, cached and accounted for."""

    pack: Pack = field(hash=False)
    look: Look


@dataclass(frozen=True)
class Lineup:
    """Sweeps that make one reading. No two seek the same kind, so nothing is marked twice."""

    sweeps: tuple[Sweep, ...]

    @property
    def packs(self) -> list[Pack]:
        return packs_of(self.sweeps)

    @property
    def name(self) -> str:
        return " + ".join(pack.name for pack in self.packs)

    @property
    def title(self) -> str:
        """Of two models, it says which does what."""
        if len(self.packs) == 1:
            return self.name
        parts = ((sweep.pack.name, kind) for sweep in self.sweeps for kind in sweep.look.kinds)
        return ", ".join(f"{name} {PLURALS[kind]}" for name, kind in parts)


def packs_of(sweeps: Iterable[Sweep]) -> list[Pack]:
    return list({sweep.pack.name: sweep.pack for sweep in sweeps}.values())


def lineups(packs: Sequence[Pack]) -> list[Lineup]:
    """Each pack alone, and the default model with whatever each other one adds to it.

    The first is the best that the bundled packs can do, whatever has been added.
    """
    alone = [Lineup(tuple(Sweep(pack, look) for look in pack.manifest.looks)) for pack in packs]
    main = next(each for each in alone if each.name == DEFAULT_MODEL)
    covered = set(main.packs[0].manifest.kinds)
    paired = [
        Lineup(main.sweeps + more)
        for each in alone
        if (more := tuple(sweep for sweep in each.sweeps if covered.isdisjoint(sweep.look.kinds)))
    ]
    return sorted([*paired, *alone], key=lambda each: not each.packs[-1].is_bundled)
