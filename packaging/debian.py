"""The Debian package and the portable archive."""

import platform
import shutil
from pathlib import Path

from toolchain import HERE, TOP, run


def package(program: Path, work: Path, version: str, fast: bool) -> list[Path]:
    root = work / "root"
    for place, source in {
        "usr/share/applications/mammoscope.desktop": HERE / "linux" / "mammoscope.desktop",
        "usr/share/icons/hicolor/scalable/apps/mammoscope.svg": TOP
        / "resources/icons/mammoscope.svg",
        "usr/share/doc/mammoscope/copyright": TOP / "LICENSE",
    }.items():
        (root / place).parent.mkdir(parents=True)
        shutil.copyfile(source, root / place)
    for folder in ("DEBIAN", "opt", "usr/bin"):
        (root / folder).mkdir()
    shutil.move(program, root / "opt")
    (root / "usr/bin/mammoscope").symlink_to("/opt/mammoscope/mammoscope")
    size_kb = sum(file.lstat().st_size for file in root.rglob("*")) // 1024
    control = (HERE / "linux" / "control").read_text()
    (root / "DEBIAN/control").write_text(
        control.format(version=version, size_kb=size_kb, glibc=platform.libc_ver()[1])
    )
    run("chmod", "-R", "u+w,go-w,a+rX", root)  # whatever the builder's umask
    deb = work / f"mammoscope_{version}_amd64.deb"
    archive = work / f"mammoscope-{version}-linux-x86_64.tar.gz"
    run("dpkg-deb", "--root-owner-group", "-Zzstd", f"-z{1 if fast else 12}", "--build", root, deb)
    run(
        *("tar", "--create", "--file", archive, "--owner=0", "--group=0"),
        *("--use-compress-program", f"gzip -{1 if fast else 6}", "-C", root / "opt", program.name),
    )
    return [deb, archive]
