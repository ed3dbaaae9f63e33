"""Builds the installers for one system into dist/. It installs the tools that it needs."""

import argparse
import hashlib
import runpy
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import debian
import notices
import nsis
from signing import sign
from toolchain import HERE, TOP, Word, linux_python, run, windows_python

DIST = TOP / "dist"
MOST_BYTES = 420_000_000
_SYSTEMS = {"linux": (linux_python, debian.package), "windows": (windows_python, nsis.package)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=_SYSTEMS)
    parser.add_argument("--fast", action="store_true", help="compress less")
    options = parser.parse_args()
    version = runpy.run_path(str(TOP / "cad_core" / "__init__.py"))["__version__"]
    python, package = _SYSTEMS[options.system]
    work = TOP / "build" / options.system
    program = freeze(python(), work)
    publish(package(program, work, version, options.fast), DIST / f"SHA256SUMS-{options.system}")


def freeze(python: Sequence[Word], work: Path) -> Path:
    """Returns the folder of the program, which needs no Python."""
    shutil.rmtree(work, ignore_errors=True)
    here = work.relative_to(TOP)  # a relative path means the same under Wine
    run(
        *(*python, "-m", "PyInstaller", "--log-level", "WARN", "--workpath", here / "analysis"),
        *("--distpath", here, HERE.relative_to(TOP) / "mammoscope.spec"),
    )
    program = work / "mammoscope"
    shutil.move(work / notices.FILE, program)
    shutil.copy(TOP / "LICENSE", program / "LICENSE.txt")
    return program


def publish(installers: Sequence[Path], checksums: Path) -> None:
    """Moves them beside their checksums, unless one is too large."""
    for each in installers:
        print(size := f"{each.name}: {each.stat().st_size / 1e6:.0f} MB")
        if each.stat().st_size > MOST_BYTES:
            sys.exit(f"{size} is over the limit of {MOST_BYTES / 1e6:.0f} MB")
    checksums.parent.mkdir(exist_ok=True)
    with checksums.open("w", newline="\n") as listing:
        for each in installers:
            with each.replace(checksums.with_name(each.name)).open("rb") as file:
                print(
                    f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {each.name}", file=listing
                )
    sign(checksums, "MAMMOSCOPE_SIGN_CHECKSUMS")


if __name__ == "__main__":
    main()
