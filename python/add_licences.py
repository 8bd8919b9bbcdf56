"""Adds the licences of a repaired wheel's libraries to it. Its arguments are the wheel, and a folder for the new one.

It stops at a library whose Debian package docs/licences.md does not list, so that none is shipped unchecked.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LISTED = Path(__file__).resolve().parent.parent / "docs" / "licences.md"

# Those that are compiled in.
BUILT_IN = [
    "libboost-dev",
    "libcli11-dev",
    "libeigen3-dev",
    "libjs-three",
    "librandom123-dev",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
]


def package_of(library: Path) -> str:
    name = re.sub(r"-[0-9a-f]{8}\.", ".", library.name)  # auditwheel has added a digest.
    return subprocess.check_output(["dpkg", "--search", f"*/{name}"], text=True).partition(":")[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [sys.executable, "-m", "wheel", "unpack", "-d", scratch, sys.argv[1]], check=True, capture_output=True
        )
        (info,) = Path(scratch).glob("*/*.dist-info")
        packages = {package_of(library) for library in info.parent.glob("*.libs/*")}
        if unlisted := sorted(packages - set(re.findall(r"`([^`]+)`", LISTED.read_text()))):
            sys.exit(f"check the licences of these, and list them in {LISTED}: {' '.join(unlisted)}")
        folder = info / "licenses" / "bundled"
        shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
        shutil.copy(LISTED, folder / "README.md")
        for package in [*packages, *BUILT_IN]:
            shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
        for own in Path(sys.prefix).glob("lib/*/site-packages/nanobind-*.dist-info/**/LICENSE"):
            shutil.copy(own, folder / "nanobind.txt")
        subprocess.run(
            [sys.executable, "-m", "wheel", "pack", "-d", sys.argv[2], info.parent], check=True, capture_output=True
        )


if __name__ == "__main__":
    main()
