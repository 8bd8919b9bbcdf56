"""Times Sammon's mapping beside R's MASS::sammon, and the harmonic projection of a million rows."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import timing

# isort: split
import numpy as np
import pandas as pd

RANDOM = np.random.default_rng(1)


def tables(rows: int) -> dict[str, Any]:
    turn, height = RANDOM.uniform(5, 14, rows), RANDOM.uniform(0, 20, rows)
    roll = np.c_[turn * np.cos(turn), height, turn * np.sin(turn)]
    return {
        "five clusters in 10 columns": RANDOM.normal(size=(rows, 10)) + 4 * np.eye(10)[np.arange(rows) % 5],
        "a rolled sheet in 3": roll + RANDOM.normal(0, 0.2, roll.shape),
    }


def sammon(folder: Path) -> None:
    print("| Table | MASS, s | Its stress | metavox to that stress, s | Ratio | To its own end, s | Its stress |")
    for name, values in tables(5000).items():
        pd.DataFrame(values).add_prefix("c").to_csv(folder / "t.csv", index=False)
        script = Path(__file__).with_name("mass.R")
        seconds, stress = map(float, subprocess.check_output(["Rscript", script, folder / "t.csv"]).split())
        words = ["project", "sammon", folder / "t.csv", "-o", folder / "out", "--force", "--threads", 1, "--no-report"]
        whole = timing.metavox(*words)[0]
        stresses = pd.read_csv(folder / "out/iterations.tsv", sep="\t").stress.to_numpy()
        steps = max(np.flatnonzero(stresses <= stress)[0], 1)
        ours = timing.metavox(*words, "--iterations", steps)[0]
        ends = f"{whole:.2f} | {stresses[-1]:.5f}"
        print(f"| {name} | {seconds:.1f} | {stress:.5f} | {ours:.2f} | {seconds / ours:.0f} | {ends} |")


def harmonics(folder: Path) -> None:
    table = folder / "million.csv"
    np.savetxt(table, RANDOM.normal(size=(1_000_000, 10)), "%.5f", ",", header=",".join("abcdefghij"), comments="")
    peer = timing.timed(lambda: pd.read_csv(table))
    seconds, peak = min(timing.metavox("project", "fourier", table, "-o", folder / "out", "--force") for _ in range(3))
    parts = json.loads((folder / "out/run.json").read_text())["seconds"]
    print(f"A million rows, {table.stat().st_size / 1e6:.0f} MB: {seconds:.2f} s and {peak:.0f} MB; {parts}")
    print(f"pandas only reads them in {peer:.2f} s")


with tempfile.TemporaryDirectory() as scratch:
    harmonics(Path(scratch))
    sammon(Path(scratch))
