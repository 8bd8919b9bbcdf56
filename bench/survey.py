"""Times every command, from the command line and from Python, and ranks the gaps to NiMARE and to the machine's floor.

Usage: survey.py METAVOX [PATTERN...]. Only the cases whose names fit a pattern run. Run nothing else meanwhile.
"""

import json
import keyword
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import timing

# isort: split
import metavox
import numpy as np
from survey_cases import Case, all_cases

THREADS = len(os.sched_getaffinity(0))

# The wheel's own program, without the script that starts it, which would flatter Python.
timing.METAVOX = str(Path(metavox.__file__).parent / "metavox")


@dataclass
class Row:
    name: str
    seconds: float
    megabytes: float
    python: float | None  # Its time over the command's.
    peer: float | None  # Times faster than NiMARE, for a permutation on one core.
    floor: float

    def __str__(self) -> str:
        python, peer = (f"{self.python:.2f}" if self.python else ""), (f"{self.peer:.0f}" if self.peer else "")
        cells = [self.name, f"{self.seconds:.3g}", f"{self.megabytes:.0f}", python, peer]
        return "| " + " | ".join(cells) + f" | {self.seconds / self.floor:.3g} |"


def operations_a_second() -> float:
    """What all cores reach in a large product of single-precision matrices."""
    matrix = np.ones((2048, 2048), "f4")
    return THREADS * 2 * 2048**3 / min(timing.timed(lambda: matrix @ matrix) for _ in range(3))


def import_seconds(module: str) -> float:
    code = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def copy_seconds(paths: list[Path], folder: Path) -> float:
    """To start a program that only copies the job's inputs and outputs."""
    (folder / "copies").mkdir()
    command = ["cp", "-rL", "--backup=numbered", *paths, folder / "copies"]
    seconds = timing.timed(partial(subprocess.run, command, check=True))
    remove(folder / "copies")
    return seconds


def nimare_seconds(case: Case, ours: Path) -> float:
    """One permutation on one core, on the same grid."""
    import nimare
    from against_nimare import fitted, permutation_seconds

    result = fitted(getattr(nimare.meta.cbma, case.peer), Path(str(case.leading[0])), case.options["voxel_size"], ours)
    return permutation_seconds(result, max(case.options["permutations"] // 300, 1))


def measure(case: Case, name: str, folder: Path, rate: float, peers: dict[str, float]) -> Row:
    out = folder / (case.output or "none")
    options = case.options | ({"output": out} if case.output else {})
    words = [case.command, *case.leading]
    for key, value in options.items():
        words += ["--" + key.strip("_").replace("_", "-"), *([] if value is True else np.atleast_1d(value))]
    function = partial(getattr(metavox, case.command + "_" * keyword.iskeyword(case.command)), *case.leading, **options)
    os.environ["METAVOX_AVX512"] = "0" if case.avx2 else "1"
    commands: list[tuple[float, float]] = []
    functions = []
    while len(commands) < 2 or (len(commands) < 7 and sum(seconds for seconds, _ in commands) < 1.5):
        remove(out)
        if not case.avx2:  # This process chose its instructions when it loaded the module.
            functions.append(timing.timed(function))
            remove(out)
        commands.append(timing.metavox(*words))
    seconds, megabytes = min(commands)
    files = [own for own in [*case.leading, *options.values()] if isinstance(own, Path)]
    floor = max(copy_seconds(files, folder), case.operations / rate)
    ratio = None
    if case.peer:
        ours = json.loads((out / "run.json").read_text())["seconds"]["permutations"] / case.options["permutations"]
        remove(out)
        key = f"{case.command} {case.about}"
        peers[key] = peers.get(key) or nimare_seconds(case, out)
        ratio = peers[key] / (ours * THREADS)
    return Row(name, seconds, megabytes, min(functions) / seconds if functions else None, ratio, floor)


def main() -> None:
    rate, rows, peers = operations_a_second(), [], dict[str, float]()
    print(f"Import: metavox {1e3 * import_seconds('metavox'):.1f} ms, NumPy {1e3 * import_seconds('numpy'):.1f} ms")
    print(f"{THREADS} cores, {rate / 1e9:.0f} GFLOP/s\n")
    print("| Job | Seconds | Peak MB | Python / command | Times NiMARE | Times the floor |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for case in all_cases(Path(scratch)):
            name = f"{case.command}, {case.about}" + ", AVX2" * case.avx2
            if any(fnmatch(name, pattern) for pattern in sys.argv[2:] or ["*"]):
                rows.append(measure(case, name, Path(scratch), rate, peers))
                print(rows[-1], flush=True)
    gaps: dict[str, Callable[[Row], float]] = {
        "Furthest from 500 times NiMARE": lambda row: 500 / row.peer if row.peer else 0,
        "Most seconds above the floor": lambda row: row.seconds - row.floor,
        "Slowest through Python": lambda row: row.python or 0,
    }
    for title, gap in gaps.items():
        worst = sorted(rows, key=gap, reverse=True)[:5]
        print(f"\n{title}: " + "; ".join(f"{row.name} ({gap(row):.3g})" for row in worst if gap(row) > 0))


main()
