"""A run's state in one file, so that a kill at any moment leaves one whole state or the last."""

import contextlib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import keras
import msgspec
import numpy as np

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.learning.runs import RECORD_FILE, STATE_FILE, WEIGHTS_FILE, Record, write_json


@dataclass(eq=False)
class Checkpoint:
    model: keras.Model
    record: Record
    average: list[np.ndarray] = field(default_factory=list)
    """Empty in a run without averaging."""
    averaged_at: float = 0.0
    kept: list[np.ndarray] = field(default_factory=list)
    """The weights of the record's best check."""

    def save(self, folder: Path, with_weights: bool) -> None:
        """Only the state file is ever resumed from. The weights and the record follow from it."""
        parts = {"live": self._variables(), "average": self.average, "kept": self.kept}
        arrays = {f"{n}{i}": each for n, part in parts.items() for i, each in enumerate(part)}
        arrays["facts"] = np.array(msgspec.json.encode((self.record, self.averaged_at)))
        with staged(folder / STATE_FILE) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)
        if with_weights:
            self.publish(folder)

    def publish(self, folder: Path) -> None:
        with staged(folder / WEIGHTS_FILE) as draft, self.wearing(self.kept):
            weights = draft.with_name(f"partial.{WEIGHTS_FILE}")
            keras.Model(self.model.input, self.model.output).save_weights(weights)
            weights.replace(draft)
        write_json(folder / RECORD_FILE, self.record)

    def restore(self, folder: Path) -> None:
        try:
            with np.load(folder / STATE_FILE) as state:

                def part(name: str) -> Iterator[np.ndarray]:
                    return (state[key] for key in state if key.startswith(name))

                facts = state["facts"].item()
                self.record, self.averaged_at = msgspec.json.decode(
                    facts, type=tuple[Record, float]
                )
                self.average, self.kept = list(part("average")), list(part("kept"))
                for variable, value in zip(self._variables(), part("live"), strict=True):
                    variable.assign(value)
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise MammoscopeError(
                f"{folder / STATE_FILE} is damaged, or was saved at another precision"
            ) from error

    @contextlib.contextmanager
    def wearing(self, weights: list[np.ndarray]) -> Iterator[None]:
        """The model has these weights for a while; its own, if the list is empty."""
        own = self.model.get_weights() if weights else []
        if weights:
            self.model.set_weights(weights)
        yield
        if weights:
            self.model.set_weights(own)

    def _variables(self) -> list[keras.Variable]:
        """With dropout's random state, so that a resumed run is the run that was stopped."""
        return [*self.model.variables, *self.model.optimizer.variables]
