"""A Python for each system, with the locked packages but for training's. Kept between builds."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent
WORK = TOP / "build"
TOOLS = Path.home() / ".cache" / "mammoscope-packaging"
ON_WINDOWS = sys.platform == "win32"
WINDOWS_PYTHON = TOOLS / "windows"
_WINDOWS_VERSION = "3.11"
_WINDOWS_QT = "6.9.3"
"""Later releases do not load under Wine 8, where the Windows build is made and tested."""
_LOCK = (TOP / "requirements.lock").read_text()

Word = str | Path


def run(*command: Word) -> None:
    subprocess.run(command, check=True, cwd=TOP)


def linux_python() -> list[Word]:
    """The command that starts it."""
    run(TOP / "scripts" / "debian-packages", "binutils", "python3-venv", "libpython3-dev")
    folder = TOOLS / f"linux-{sys.version_info.major}.{sys.version_info.minor}"
    _uv("venv", "--allow-existing", "--python", sys.executable, folder)
    _install("linux", _LOCK, "--python", folder)
    return [folder / "bin" / "python"]


def windows_python() -> list[Word]:
    """The command that starts it: conda-forge's, through Wine unless this is Windows."""
    if not (WINDOWS_PYTHON / "python.exe").exists():
        if not shutil.which("micromamba"):
            sys.exit("The Windows build needs micromamba on the path, to fetch Python for Windows.")
        run(
            *("micromamba", "create", "--quiet", "--yes", "--prefix", WINDOWS_PYTHON),
            *("--platform", "win-64", "--override-channels", "--channel", "conda-forge"),
            f"python={_WINDOWS_VERSION}",
        )
    _install(
        "windows",
        re.sub(r"(?m)^(pyside6-essentials|shiboken6)==.*", rf"\1=={_WINDOWS_QT}", _LOCK),
        *("--python", sys.executable, "--target", WINDOWS_PYTHON / "Lib" / "site-packages"),
        *("--python-platform", "windows", "--python-version", _WINDOWS_VERSION),
    )
    if ON_WINDOWS:
        return [WINDOWS_PYTHON / "python.exe"]
    run(TOP / "scripts" / "debian-packages", "nsis", "wine", "wine64")
    return [HERE / "windows" / "wine", TOOLS / "wine", WINDOWS_PYTHON / "python.exe"]


def _install(system: str, lock: str, *where: Word) -> None:
    WORK.mkdir(exist_ok=True)
    (constraints := WORK / f"{system}-constraints.txt").write_text(lock)
    _uv(
        *("pip", "install", "--exact", *where, "--constraints", constraints.relative_to(TOP)),
        *("--requirements", "pyproject.toml", "--group", "installers"),
    )


def _uv(*arguments: Word) -> None:
    wanted = next(line for line in _LOCK.splitlines() if line.startswith("uv=="))
    folder = TOOLS / wanted.replace("==", "-")
    programs = folder / ("Scripts" if ON_WINDOWS else "bin")
    if not shutil.which("uv", path=programs):
        run(sys.executable, "-m", "venv", folder)
        run(programs / "python", "-m", "pip", "install", "--quiet", wanted)
    run(programs / "uv", "--quiet", *arguments)
