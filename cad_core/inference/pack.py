"""Model packs: a folder with an ONNX graph and a manifest, and no code."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import msgspec

from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import FORMAT_VERSION, Manifest

MANIFEST_FILE, GRAPH_FILE = "manifest.json", "model.onnx"
DEFAULT_MODEL = "hybrid"
BUNDLED = Path(str(files("resources"))) / "models"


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
            text = path.read_text(encoding="utf-8-sig")
            if msgspec.json.decode(text, type=_Versioned).format > FORMAT_VERSION:
                raise MammoscopeError(f"{folder}: this model pack needs a newer Mammoscope")
            return cls(folder, msgspec.json.decode(text, type=Manifest))
        except (OSError, UnicodeError, msgspec.DecodeError) as error:
            raise MammoscopeError(f"{path}: not a model pack's manifest ({error})") from error

    @property
    def title(self) -> str:
        return f"{self.manifest.name} {self.manifest.version}"

    def graph(self) -> bytes:
        path = self.folder / GRAPH_FILE
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise MammoscopeError(f"{path}: {error.strerror}") from error
        if hashlib.sha256(graph).hexdigest() != self.manifest.sha256:
            raise MammoscopeError(f"{path}: the model is damaged (its checksum is wrong)")
        return graph

    def write_manifest(self) -> None:
        text = msgspec.json.format(msgspec.json.encode(self.manifest), indent=1)
        (self.folder / MANIFEST_FILE).write_bytes(text + b"\n")


def bundled_packs() -> list[Pack]:
    return [Pack.read(path.parent) for path in sorted(BUNDLED.glob(f"*/{MANIFEST_FILE}"))]


def find_pack(name_or_folder: str = DEFAULT_MODEL) -> Pack:
    bundled = {pack.folder.name: pack for pack in bundled_packs()}
    if name_or_folder in bundled:
        return bundled[name_or_folder]
    if not Path(name_or_folder).is_dir():
        raise MammoscopeError(
            f"no model {name_or_folder!r}: give a pack's folder or one of: {', '.join(bundled)}"
        )
    return Pack.read(Path(name_or_folder))
