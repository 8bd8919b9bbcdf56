"""What the comparisons with other programs share. Importing it holds NumPy's libraries to one thread."""

import json
import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

os.environ.update(TQDM_DISABLE="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
warnings.simplefilter("ignore")
logging.disable(logging.WARNING)

DATA = Path(os.environ["METAVOX_TEST_DATA"]) / "data"
METAVOX = sys.argv[1]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def metavox(*words: object) -> tuple[float, float]:
    """Returns the wall-clock seconds and the peak megabytes of one command."""
    # GNU time is the parent, since a child of this process would inherit its peak.
    command = ["/usr/bin/time", "-f", "%M", METAVOX, *map(str, words)]
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(run.stderr.split()[-1]) * 1024 / 1e6


def seconds_of(result: Path, key: str) -> float:
    return float(json.loads((result / "run.json").read_text())["seconds"][key])


def seconds_each(run: Callable[[int], object], count: int) -> float:
    """What one more iteration of a peer costs, without the fixed costs of a call."""
    run(1)  # Compiles.
    few = min(timed(lambda: run(1)) for _ in range(2))
    many = min(timed(lambda: run(1 + count)) for _ in range(2))
    if many <= few:
        sys.exit("the host is too noisy to time the peer")
    return (many - few) / count
