"""Times two MPI ranks beside one process, and runs with checkpoints beside runs without. Prints Markdown tables.

Usage: cluster.py METAVOX. Run nothing else meanwhile.
"""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from timing import DATA, METAVOX, metavox, timed

MPIRUN = ["mpirun", "--allow-run-as-root", "--bind-to", "core", "-n", "2"]
LOOPBACK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
MEMORY, REWARD, PAIN = (DATA / f"foci/{name}.txt" for name in ("memory-1000", "reward-100", "pain"))


def seconds(words: list[object], out: Path, launcher: list[str]) -> float:
    command = [*launcher, METAVOX, *map(str, words), "--threads", "1", "--device", "cpu", "-o", str(out), "--force"]
    run = partial(subprocess.run, command, capture_output=True, check=True, env=os.environ | LOOPBACK)
    return timed(run)


def main(folder: Path) -> None:
    out = folder / "out"
    metavox("voxelize", MEMORY, "-o", folder / "matrix.h5")
    contrast = ["contrast", "--method", "ale", "--a", REWARD, "--b", PAIN]
    jobs: dict[str, list[object]] = {
        "ALE of memory, 3,000 permutations": ["ale", MEMORY, "--permutations", 3000],
        "ALE contrast, 200,000 permutations": [*contrast, "--permutations", 200_000],
        "1,000 terms": ["terms", DATA / "neuroquery", "--most-frequent", 1000],
        "NMF of Neurosynth, rank 50": ["factor", "nmf", DATA / "neurosynth", "-k", 50],
        "NMF of a dense matrix, rank 20": ["factor", "nmf", folder / "matrix.h5", "-k", 20],
    }
    print("| Job | One, s | Two ranks, s | Gain | One save, s | Its share of 60 s |\n" + "| --- " * 6 + "|")
    for name, words in jobs.items():
        one, two = (seconds(words, out, launcher) for launcher in ([], MPIRUN))
        seconds([*words, "--checkpoint-every", 2], out, [])
        record = json.loads((out / "run.json").read_text())
        each = record["seconds"]["checkpoints"] / max(record["checkpoints"], 1)
        print(f"| {name} | {one:.3g} | {two:.3g} | {one / two:.2f} | {each:.2g} | {each / 60:.2%} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
