"""Model packs: a folder with an ONNX graph and a manifest, and no code."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import msgspec

from cad_core.errors import MammoscopeError
from cad_core.inference.demands import first_excess
from cad_core.inference.manifest import FORMAT_VERSION, Manifest
from cad_core.text_files import check_file

MANIFEST_FILE, GRAPH_FILE = "manifest.json", "model.onnx"
DEFAULT_MODEL = "hybrid"
BUNDLED = Path(str(files("resources"))) / "models"
LARGEST_MB = {MANIFEST_FILE: 10, GRAPH_FILE: 2000}


class _Versioned(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Pack:
    folder: Path
    manifest: Manifest

    @classmethod
    def read(cls, folder: Path) -> Pack:
        path = folder / MANIFEST_FILE
        try:
            text = _content(path).decode("utf-8-sig")
            if msgspec.json.decode(text, type=_Versioned).format > FORMAT_VERSION:
                raise MammoscopeError(f"{folder}: this model pack needs a newer Mammoscope")
            manifest = msgspec.json.decode(text, type=Manifest)
        except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
            raise MammoscopeError(f"{path}: not a model pack's manifest ({error})") from error
        if excess := first_excess(manifest):
            raise MammoscopeError(f"{folder} is refused: {excess}")
        return cls(folder, manifest)

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def is_bundled(self) -> bool:
        return self.folder.parent == BUNDLED

    @property
    def title(self) -> str:
        return self.manifest.title

    def graph(self) -> bytes:
        path = self.folder / GRAPH_FILE
        try:
            graph = _content(path)
        except OSError as error:
            raise MammoscopeError(f"{path}: {error.strerror}") from error
        if hashlib.sha256(graph).hexdigest() != self.manifest.sha256:
            raise MammoscopeError(f"{path}: the model is damaged (its checksum is wrong)")
        return graph

    def write_manifest(self) -> None:
        text = msgspec.json.format(msgspec.json.encode(self.manifest), indent=1)
        (self.folder / MANIFEST_FILE).write_bytes(text + b"\n")


def _content(path: Path) -> bytes:
    if not path.is_file():  # a pipe or a device would never end
        raise MammoscopeError(f"{path.parent} is not a model pack: it has no {path.name}")
    if path.is_symlink() and path.parent.parent != BUNDLED:
        raise MammoscopeError(f"{path} is a link: a pack must hold its files itself")
    check_file(path, LARGEST_MB[path.name])
    return path.read_bytes()


def bundled_packs() -> list[Pack]:
    return [Pack.read(path.parent) for path in sorted(BUNDLED.glob(f"*/{MANIFEST_FILE}"))]


def find_pack(name_or_folder: str = DEFAULT_MODEL, other_names: Sequence[str] = ()) -> Pack:
    """`other_names` are only suggested, should this be neither a bundled pack nor a folder."""
    bundled = {pack.folder.name: pack for pack in bundled_packs()}
    if name_or_folder in bundled:
        return bundled[name_or_folder]
    if not Path(name_or_folder).is_dir():
        names = ", ".join([*bundled, *other_names])
        raise MammoscopeError(
            f"no model {name_or_folder!r}: give a pack's folder or one of: {names}"
        )
    return Pack.read(Path(name_or_folder))
