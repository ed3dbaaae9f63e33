"""A Python for each system, with the locked packages but for training's. Kept between builds."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent
TOOLS = Path.home() / ".cache" / "mammoscope-packaging"
ON_WINDOWS = sys.platform == "win32"
_PYTHON = (TOP / ".python-version").read_text().strip()

Word = str | Path


def run(*command: Word) -> None:
    subprocess.run(command, check=True, cwd=TOP)


def linux_python() -> list[Word]:
    """The command that starts it."""
    run(TOP / "scripts" / "debian-packages", "binutils", "python3-venv")
    # OpenSSL trusts the certificates in PREFIX/ssl, which must be the workstation's own.
    folder = _fetch_python("linux-64", "--relocate-prefix", "/etc", "libpython")
    _install("--python", folder / "bin" / "python")
    return [folder / "bin" / "python"]


def windows_python() -> list[Word]:
    """The command that starts it: through Wine, unless this is Windows."""
    folder = _fetch_python("win-64")
    _install(
        *("--python", sys.executable, "--target", folder / "Lib" / "site-packages"),
        *("--python-platform", "windows", "--python-version", _PYTHON),
    )
    if ON_WINDOWS:
        return [folder / "python.exe"]
    run(TOP / "scripts" / "debian-packages", "binutils-mingw-w64-x86-64", "nsis", "wine", "wine64")
    return [HERE / "windows" / "wine", TOOLS / "wine", folder / "python.exe"]


def _fetch_python(platform: str, *options: Word) -> Path:
    """conda-forge's, which has the shared library that PyInstaller needs, as not all Pythons do."""
    folder = TOOLS / f"{platform}-{_PYTHON}"
    if not any(folder.glob("conda-meta/python-*.json")):
        if not shutil.which("micromamba"):
            sys.exit("The build needs micromamba on the path, to fetch the Python that it bundles.")
        shutil.rmtree(folder, ignore_errors=True)  # micromamba refuses what a failed try has left
        run(
            *("micromamba", "create", "--quiet", "--yes", "--prefix", folder),
            *("--platform", platform, "--override-channels", "--channel", "conda-forge"),
            *(*options, f"python={_PYTHON}"),
        )
    return folder


def _install(*where: Word) -> None:
    _uv(
        *("pip", "install", "--exact", *where, "--constraints", "requirements.lock"),
        *("--requirements", "pyproject.toml", "--group", "installers"),
    )


def _uv(*arguments: Word) -> None:
    locked = (TOP / "requirements.lock").read_text().splitlines()
    wanted = next(line for line in locked if line.startswith("uv=="))
    folder = TOOLS / wanted.replace("==", "-")
    programs = folder / ("Scripts" if ON_WINDOWS else "bin")
    if not shutil.which("uv", path=programs):
        run(sys.executable, "-m", "venv", folder)
        run(programs / "python", "-m", "pip", "install", "--quiet", wanted)
    run(programs / "uv", "--quiet", *arguments)
