"""Times each method as a function beside the installed command, on a small and a large input."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import metavox
import numpy as np
import timing

PAIN, REWARD, MEMORY = (timing.DATA / "foci" / name for name in ["pain.txt", "reward-100.txt", "memory-1000.txt"])
CORPUS = timing.DATA / "neuroquery"
PROGRAM = Path(metavox.__file__).parent / "metavox"  # Without the script that starts it, which would flatter Python.

# The command, then its leading words and options for the small input and for the large one.
CASES: list[tuple[str, list[Any], dict[str, Any], list[Any], dict[str, Any]]] = [
    ("ale", [PAIN], {}, [MEMORY], {"permutations": 200}),
    ("mkda", [PAIN], {}, [MEMORY], {"permutations": 500}),
    ("kda", [PAIN], {}, [MEMORY], {"permutations": 500}),
    ("kde", [PAIN], {"permutations": 1000}, [MEMORY], {"permutations": 100}),
    (
        "contrast",
        [],
        {"a": PAIN, "b": REWARD, "method": "ale", "permutations": 200},
        [],
        {"a": REWARD, "b": MEMORY, "method": "ale", "permutations": 200, "overlap": "drop"},
    ),
    (
        "scale",
        [PAIN],
        {"background": REWARD, "permutations": 100},
        [REWARD],
        {"background": CORPUS, "permutations": 200},
    ),
    (
        "coactivation",
        [REWARD],
        {"sphere": [10, 10, -6, 6], "permutations": 500},
        [CORPUS],
        {"sphere": [10, 10, -6, 6], "permutations": 100, "subjects": 20},
    ),
    ("terms", [CORPUS], {"most_frequent": 3}, [CORPUS], {"most_frequent": 100}),
    ("decode", [CORPUS], {"sphere": [38, 4, 2, 8], "most_frequent": 10}, [CORPUS], {"sphere": [38, 4, 2, 8]}),
    ("mixture", [PAIN], {"components": 3}, [REWARD], {"components": 12}),
    ("factor", ["svd", PAIN], {"components": 5}, ["nmf", MEMORY], {"components": 20}),
    ("related", [PAIN], {}, [CORPUS], {}),
    (
        "segregation",
        [CORPUS],
        {"sphere": [0, -50, 30, 6], "permutations": 100, "peelings": 0},
        [CORPUS],
        {"regions": "*Cingulate*", "permutations": 1000},
    ),
]


def import_seconds(module: str) -> float:
    code = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def ratio(name: str, leading: list[Any], options: dict[str, Any], folder: Path) -> str:
    words = [word for key, value in options.items() for word in ["--" + key.replace("_", "-"), *np.atleast_1d(value)]]
    line = [str(word) for word in [PROGRAM, name, *leading, *words, "-o", folder, "--force"]]
    command = partial(subprocess.run, line, check=True, capture_output=True)
    function = partial(getattr(metavox, name), *leading, **options)
    theirs, ours = map(min, zip(*[(timing.timed(command), timing.timed(function)) for _ in range(3)], strict=True))
    return f"{theirs:.2f} | {ours / theirs:.2f}"


print(f"import: metavox {1e3 * import_seconds('metavox'):.1f} ms, numpy {1e3 * import_seconds('numpy'):.1f} ms")
print("| Method | Small: command, s | Function / command | Large: command, s | Function / command |")
with tempfile.TemporaryDirectory() as scratch:
    for name, small, small_options, large, large_options in CASES:
        out = Path(scratch) / "out"
        print(
            f"| {name} | {ratio(name, small, small_options, out)} | {ratio(name, large, large_options, out)} |",
            flush=True,
        )
