"""Runs clang-tidy on every C++ file of a build, and on the CUDA source through the emulator's build.

A file is skipped if it has passed before with the same flags, checks and included files.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "metavox" / "tidy"


def fingerprint(source: Path, compiler: str, flags: list[str]) -> str:
    rule = subprocess.run([compiler, *flags, "-M", source], capture_output=True, text=True, check=True).stdout
    included = [Path(name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    settings = [folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").exists()]
    digest = hashlib.sha256(" ".join([TIDY, *flags]).replace(str(ROOT), "").encode())
    for path in settings + included:
        digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def library_flags(compiler: str) -> list[str]:
    """Shows clang the compiler's own C++ library, which need not be the system's."""
    run = subprocess.run([compiler, "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True, check=True)
    folders = re.findall(r"^ (\S*/c\+\+\S*)$", run.stderr, re.MULTILINE)
    return ["-nostdinc++", *(f"-isystem{folder}" for folder in folders)]


def check(entry: dict[str, str]) -> bool:
    compiler, *words = shlex.split(entry["command"])
    flags = [*words[: words.index("-o")], "-xc++"]
    source = Path(entry["file"])
    stamp = PASSED / fingerprint(source, compiler, flags)
    if stamp.exists():
        return True
    # One instruction set is enough: the others are the same source.
    more = [*library_flags(compiler), "-Wno-error", "-DHWY_COMPILE_ONLY_STATIC"]
    command = [TIDY, "--quiet", str(source), "--", *flags, *more]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        stamp.touch()
    else:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    entries = [entry for entry in entries if "nvcc" not in entry["command"].split()[0]]
    entries = [entry for entry in entries if "site-packages" not in entry["file"]]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
