"""Times `metavox parcellate` on one core beside a plain NumPy sampler and scikit-learn's BayesianGaussianMixture.

Usage: against_mixtures.py METAVOX [numpy | ROWS...]
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import metavox, seconds_of, timed

# isort: split
import numpy as np
from numpy_sampler import Floats, Labels, Sampler
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture

FEATURES, PARCELS, DISTANCE = 10, 5, 6


def planted(count: int, table: Path) -> tuple[Floats, Labels]:
    """Writes parcels of unit noise whose means lie DISTANCE apart, and returns the standardized rows and the truth."""
    random = np.random.default_rng(count)
    truth = random.integers(PARCELS, size=count)
    rows = random.normal(size=(count, FEATURES)) + DISTANCE / np.sqrt(2) * np.eye(FEATURES)[truth]
    np.savetxt(table, rows, "%.4f", ",", header=",".join(f"f{i}" for i in range(FEATURES)), comments="")
    return (rows - rows.mean(0)) / rows.std(0), truth


def labels_of(result: Path) -> Labels:
    return np.asarray(np.genfromtxt(result / "labels.tsv", names=True)["label"], dtype=np.int64)


def against_numpy(scratch: Path) -> None:
    """NumPy starts from the truth, where sweeps are cheapest. metavox's time has its start and all its moves."""
    print("| Voxels | NumPy, updates/s | Collapsed | Ratio | Blocked | Ratio |\n" + "| --- " * 6 + "|")
    for count, sweeps in ((1_000, 2000), (10_000, 500)):
        rows, truth = planted(count, scratch / "rows.csv")
        peer = Sampler(rows, truth, 0)
        theirs = count / min(timed(peer.sweep) for _ in range(5))
        if adjusted_rand_score(truth, peer.labels) < 0.9:
            raise RuntimeError("the NumPy sampler has lost the parcels")
        cells = [f"{count:,}", f"{theirs:,.0f}"]
        for sampler in ("collapsed", "blocked"):
            words = ["--sampler", sampler, "--chains", 1, "--sweeps", sweeps, "--threads", 1, "--device", "cpu"]
            metavox("parcellate", scratch / "rows.csv", "-o", scratch / "out", "--force", *words)
            ours = count * sweeps / seconds_of(scratch / "out", "sampling")
            cells += [f"{ours:,.0f}", f"{ours / theirs:.0f}x"]
        print("| " + " | ".join(cells) + " |", flush=True)


def against_sklearn(scratch: Path, count: int) -> None:
    rows, truth = planted(count, scratch / "rows.csv")
    peer = BayesianGaussianMixture(n_components=15, weight_concentration_prior=1, max_iter=1000, random_state=0)
    seconds = timed(lambda: peer.fit(rows))
    found = peer.predict(rows)
    ending = "" if peer.converged_ else ", not converged"
    cells = [f"{seconds:.2f} s{ending}; {len(set(found))}; {adjusted_rand_score(truth, found):.3f}"]
    for words in ([], ["--chains", 1, "--sweeps", 200]):
        result = scratch / "out"
        common = ["-o", result, "--force", "--threads", 1, "--device", "cpu"]
        seconds, _ = metavox("parcellate", scratch / "rows.csv", *common, *words)
        parcels = json.loads((result / "run.json").read_text())["parcels"]
        cells.append(f"{seconds:.2f} s; {parcels}; {adjusted_rand_score(truth, labels_of(result)):.3f}")
    print(f"| {count:,} | " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    asked = sys.argv[2:] or ["numpy", "1000", "10000", "100000"]
    with tempfile.TemporaryDirectory() as folder:
        if "numpy" in asked:
            against_numpy(Path(folder))
        print("\nSeconds; parcels; adjusted Rand index\n")
        print("| Voxels | scikit-learn | metavox, defaults | One chain of 200 sweeps |\n" + "| --- " * 4 + "|")
        for word in asked:
            if word != "numpy":
                against_sklearn(Path(folder), int(word))


if __name__ == "__main__":
    main()
