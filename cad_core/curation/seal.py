"""A package's checksums, and the proof that its shards hold nothing but pixels of their own."""

import hashlib
from pathlib import Path

import h5py
import msgspec

from cad_core.curation.dataset import CATALOGUE
from cad_core.errors import MammoscopeError
from cad_core.text_files import check_file

FILE = "checksums.json"
_LARGEST_ARRAY_BYTES = 2**30


def write_seal(package: Path) -> None:
    files = package / CATALOGUE, *sorted((package / "shards").iterdir())
    (package / FILE).write_bytes(msgspec.json.encode({each.name: _sum(each) for each in files}))


class Seal:
    """A shard is checked when it is first read, since a package may hold gigabytes of them."""

    def __init__(self, package: Path) -> None:
        self._package, self._checked = package, set[Path]()
        check_file(package / FILE)
        try:
            self._sums = msgspec.json.decode((package / FILE).read_bytes(), type=dict[str, str])
            present = {CATALOGUE, *(each.name for each in (package / "shards").iterdir())}
            if missing := self._sums.keys() - present:
                raise ValueError(f"{min(missing)} is missing")
            self._compare(package / CATALOGUE)
        except (OSError, ValueError) as error:
            raise self._refusal(error) from error

    def check_shard(self, path: Path, size_px: int) -> None:
        if path in self._checked:
            return
        try:
            self._compare(path)
            with h5py.File(path, "r", locking=False) as shard:
                if not all(_is_own_array(shard, name) for name in shard):
                    raise ValueError(f"{path.name} holds more than pixels")
                if shard["patches"].shape[1:] != (size_px, size_px):
                    raise ValueError(f"{path.name} has patches of another size")
        except (OSError, ValueError, KeyError) as error:
            raise self._refusal(error) from error
        self._checked.add(path)

    def _compare(self, path: Path) -> None:
        if path.is_symlink() or not path.is_file() or _sum(path) != self._sums.get(path.name):
            raise ValueError(f"{path.name} has changed")

    def _refusal(self, cause: Exception) -> MammoscopeError:
        return MammoscopeError(f"{self._package} is damaged, so ask for it again: {cause}")


def _is_own_array(shard: h5py.File, name: str) -> bool:
    """HDF5 has three ways of standing for another file's content."""
    return (
        isinstance(shard.get(name, getlink=True), h5py.HardLink)
        and isinstance(array := shard[name], h5py.Dataset)
        and not (array.external or array.is_virtual)
        and array.dtype.kind == "u"
        and array.dtype.itemsize <= 2
        and array.nbytes <= _LARGEST_ARRAY_BYTES
    )


def _sum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
