"""The third-party licences. Every bundled file must be traced to an owner whose terms allow it."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILE = "THIRD-PARTY-LICENCES.txt"
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notices?\b", re.IGNORECASE)
_GPL = re.compile(r"\bA?GPL|GNU (Affero )?General")
_CHOICE_OR_EXCEPTION = re.compile(r"LGPL.* OR |exception", re.IGNORECASE)
_GPL_LIBRARY = re.compile(
    r"readline|gdbm|x26[45]|postproc|jbig|Qt6(?!(Core|Gui|Widgets|DBus|Svg|SvgWidgets|XcbQpa)\.)"
)
"""Some of Qt's modules are under the GPL alone, so those under the LGPL are listed."""


@dataclass(frozen=True)
class Owner:
    name: str
    licence: str
    texts: tuple[Path, ...]


def write(path: Path, sources: Iterable[str]) -> None:
    installed = dict((*_conda_files(), *_wheel_files()))
    files = [Path(source) for source in sources if source not in (None, "-")]
    owners = {owner for file in files if (owner := _owner(file, installed))}
    refuse_gpl(owners, files)
    parts = [each.read_text(encoding="utf-8") for each in sorted(HERE.glob("licences/*.txt"))]
    for owner in sorted(owners, key=lambda each: each.name.lower()):
        texts = (each.read_text(encoding="utf-8", errors="replace") for each in owner.texts)
        parts.append("\n\n".join([f"{owner.name}\n{owner.licence}", *dict.fromkeys(texts)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"\n\n{'=' * 79}\n".join(parts), encoding="utf-8")


def refuse_gpl(owners: Iterable[Owner], files: Iterable[Path]) -> None:
    found = [
        *(
            o.name
            for o in owners
            if _GPL.search(o.licence) and not _CHOICE_OR_EXCEPTION.search(o.licence)
        ),
        *(file.name for file in files if file.suffix != ".py" and _GPL_LIBRARY.search(file.name)),
    ]
    if found:
        sys.exit(f"GPL code must not be bundled: {', '.join(found)}")


def _is_text(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() not in (".py", ".pyc", ".docx", ".rtf")


def _owner(file: Path, installed: dict[Path, Owner]) -> Owner | None:
    """None for the project's own files."""
    if file in installed:
        return installed[file]
    if file.is_relative_to(HERE.parent):
        return None
    if file.name.startswith("libxcb-"):
        name = file.name.partition(".")[0]
        return Owner(name, "MIT", tuple(Path("/usr/share/doc").glob(f"{name}[0-9]/copyright")))
    sys.exit(f"{file} would be bundled, but its licence is not known")


def _wheel_files() -> Iterator[tuple[Path, Owner]]:
    for each in distributions():
        paths = {Path(str(file.locate())): str(file) for file in each.files or ()}
        stated = [
            *each.metadata.get_all("License-Expression", []),
            *(text.partition("\n")[0] for text in each.metadata.get_all("License", [])),
            *(
                text
                for text in each.metadata.get_all("Classifier", [])
                if text.startswith("License")
            ),
        ]
        texts = (
            path for path, name in paths.items() if _LICENCE_FILE.search(name) and _is_text(path)
        )
        owner = Owner(f"{each.name} {each.version}", "; ".join(stated), tuple(texts))
        yield from ((path, owner) for path in paths)


def _conda_files() -> Iterator[tuple[Path, Owner]]:
    for record in Path(sys.prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        texts = Path(package["extracted_package_dir"]).glob("info/licenses/**/*")
        name = f"{package['name']} {package['version']}"
        owner = Owner(name, package["license"], tuple(filter(_is_text, texts)))
        yield from ((Path(sys.prefix, file), owner) for file in package["files"])
