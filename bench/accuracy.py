"""Prints the accuracy of every method of `metavox learn` on public data, beside its baselines.

Usage: accuracy.py METAVOX
"""

import csv
import tempfile
from pathlib import Path

from against_learners import MINING, haxby
from timing import metavox

# isort: split
import numpy as np


def accuracies(scratch: Path, *words: object) -> list[str]:
    """The method's balanced accuracy, and then those of its baselines."""
    metavox("learn", *words, "--permutations", 0, "--no-report", "--force", "--threads", 1, "-o", scratch / "out")
    rows = csv.DictReader((scratch / "out/performance.tsv").read_text().splitlines(), delimiter="\t")
    return [f"{float(row['balanced_accuracy']):.3f}" for row in rows]


def abide(site: str, scratch: Path) -> None:
    path = MINING / f"abide_{site}_edges.npy"
    a, b = np.triu_indices(200, 1)
    halves = [scratch / "left.npy", scratch / "right.npy"]
    for half, edges in zip(halves, (b < 100, a >= 100), strict=True):
        np.save(half, np.load(path)[:, edges])
    cases: list[list[object]] = [[method, path] for method in ("svm", "stm", "dusk", "clustering")]
    cases += [
        ["subgraphs", path, "--samples", 127, "--measure", own] for own in ("expectation", "median", "mode", "phi")
    ]
    cases += [[method, *halves] for method in ("clustering", "fusion", "multiview")]
    for words in cases:
        found = accuracies(scratch, *words, "--networks", "--labels", MINING / f"abide_{site}_labels.csv")
        print(site, *(word.stem if isinstance(word, Path) else word for word in words), *found, flush=True)


def blocks(scratch: Path) -> None:
    volumes = np.array([line.split("\t") for line in (MINING / "haxby_labels.tsv").read_text().splitlines()[1:]])
    keys = [key for key in np.unique(volumes, axis=0) if key[0] != "rest"]
    scan = haxby("slice")
    np.save(scratch / "means.npy", np.array([scan[..., (volumes == key).all(1)].mean(-1) for key in keys]))
    (scratch / "means.csv").write_text("\n".join(",".join(key) for key in [("label", "run"), *keys]))
    for method in ("svm", "stm", "dusk"):
        options = ["--labels", scratch / "means.csv", "--sites", "run", "--no-scaling"]
        print("haxby", method, *accuracies(scratch, method, scratch / "means.npy", *options), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for site in ("nyu", "usm"):
            abide(site, Path(folder))
        blocks(Path(folder))


if __name__ == "__main__":
    main()
