"""Times CP beside TensorLy, and nested cross-validation beside scikit-learn, on one core each.

Usage: against_learners.py METAVOX [cp|iris|regions|golub|edges ...]
"""

import csv
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import DATA, metavox, seconds_each, seconds_of

# isort: split
import nibabel
import numpy as np
import tensorly
from sklearn.model_selection import GridSearchCV, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

MINING = DATA / "mining"
COSTS = [0.001, 0.01, 0.1, 1]
Array = Any


def haxby(name: str) -> Array:
    images: Any = [nibabel.load(MINING / f"haxby_{name}_{part}.nii.gz") for part in ("bold", "mask")]
    bold, mask = (image.get_fdata() for image in images)
    runs = bold[mask != 0].reshape(-1, 12, 121)
    scan = np.zeros_like(bold)
    scan[mask != 0] = ((runs - runs.mean(2, keepdims=True)) / runs.std(2, keepdims=True)).reshape(-1, 1452)
    return scan.squeeze()


def networks() -> Array:
    matrices = np.zeros((180, 200, 200))
    a, b = np.triu_indices(200, 1)
    matrices[:, a, b] = matrices[:, b, a] = np.load(MINING / "abide_nyu_edges.npy") / 127
    return matrices


def compare_cp(name: str, tensor: Array, rank: int, sweeps: int, scratch: Path) -> None:
    """Both get single precision, which is TensorLy's faster, and the same start."""
    tensor = np.ascontiguousarray(tensor, dtype=np.float32)
    np.save(scratch / "tensor.npy", tensor)
    start = []
    for side in tensor.shape:
        i, r = np.ogrid[:side, :rank]
        start.append((np.cos(np.pi * (i + 0.5) * r / side) + 0.1 * np.sin((i + 1) * (r + 1))).astype(np.float32))
    models = []

    def peer(count: int) -> None:
        init = tensorly.cp_tensor.CPTensor((np.ones(rank, np.float32), [factor.copy() for factor in start]))
        models.append(tensorly.decomposition.parafac(tensor, rank, n_iter_max=count, init=init, tol=0))

    theirs = seconds_each(peer, sweeps - 1)
    left = (tensor - tensorly.cp_to_tensor(models[-1])).astype(float)
    their_error = np.linalg.norm(left) / np.linalg.norm(tensor.astype(float))
    out = scratch / "cp"
    options = f"-k {rank} --iterations {sweeps} --tolerance 0 --restarts 1 --threads 1 --device cpu --no-report --force"
    metavox("factor", "cp", scratch / "tensor.npy", "-o", out, *options.split())
    ours, error = seconds_of(out, "sweep"), json.loads((out / "run.json").read_text())["relative_error"]
    print(
        f"| {name}, rank {rank} | {1e3 * ours:.2f} ms | {1e3 * theirs:.2f} ms | {theirs / ours:.1f} "
        f"| {error:.5f}, {their_error:.5f} |",
        flush=True,
    )


class Dealt:
    """The folds of metavox: a class's ith row is in fold i mod count."""

    def __init__(self, count: int) -> None:
        self.count = count

    def get_n_splits(self, *_: object, **__: object) -> int:
        return self.count

    def split(self, _: Array, labels: Array, groups: object = None) -> list[tuple[Array, Array]]:
        folds = np.zeros(len(labels), int)
        for label in np.unique(labels):
            folds[labels == label] = np.arange(np.sum(labels == label)) % self.count
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(self.count)]


def processor_seconds(work: Callable[[], object]) -> float:
    """Of this process and its children. With one thread it is the wall clock's, less what other programs take."""
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def compare_nested(name: str, features: Array, labels: Array, peer_permutations: int, scratch: Path) -> None:
    """The whole command with 100 permutations. The peer may run fewer, and its time is then scaled."""
    np.save(scratch / "features.npy", features)
    (scratch / "labels.csv").write_text("\n".join(["label", *labels]))
    out = scratch / "learn"
    words = ["learn", "svm", scratch / "features.npy", "--labels", scratch / "labels.csv", "-o", out, "--force"]
    ours = processor_seconds(lambda: metavox(*words, "--permutations", 100, "--threads", 1, "--device", "cpu"))
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    search = GridSearchCV(pipeline, {"svc__C": COSTS}, cv=Dealt(5), scoring="balanced_accuracy")
    codes = np.unique(labels, return_inverse=True)[1]
    scores = []

    def peer() -> None:
        options = {"cv": Dealt(10), "n_permutations": peer_permutations, "scoring": "balanced_accuracy"}
        scores.append(permutation_test_score(search, features, codes, **options)[0])

    theirs = processor_seconds(peer) * 101 / (1 + peer_permutations)
    accuracy = json.loads((out / "run.json").read_text())["balanced_accuracy"]
    print(
        f"| {name} | {ours:.1f} s | {theirs:.0f} s (from {peer_permutations} permutations) | {theirs / ours:.1f} "
        f"| {accuracy:.3f}, {scores[0]:.3f} |",
        flush=True,
    )


def table(name: str, first: int) -> tuple[Array, Array]:
    rows = list(csv.reader((MINING / name).read_text().splitlines()))[1:]
    return np.array([row[first:] for row in rows], float), np.array([row[1] for row in rows])


def clustering_coefficients() -> Array:
    weights = np.maximum(networks(), 0)
    roots = np.cbrt(weights / weights.max((1, 2), keepdims=True))
    degrees = (weights > 0).sum(2)
    return ((roots @ roots) * roots).sum(2) / (degrees * (degrees - 1))


def main() -> None:
    cases = sys.argv[2:] or ["cp", "iris", "regions", "golub", "edges"]
    diagnoses = table("abide_nyu_labels.csv", 2)[1]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "cp" in cases:
            compare_cp("Haxby slice, 40 x 20 x 1452", haxby("slice"), 10, 100, scratch)
            compare_cp("Haxby 25 mm, 6 x 10 x 10 x 1452", haxby("25mm"), 10, 100, scratch)
            compare_cp("ABIDE NYU, 200 x 200 x 180", networks().transpose(1, 2, 0), 10, 100, scratch)
            noise = np.random.default_rng(1).standard_normal((46, 55, 46, 300), np.float32)
            compare_cp("Noise, 46 x 55 x 46 x 300", noise, 20, 5, scratch)
        if "iris" in cases:
            compare_nested("Iris, 150 x 4", *table("iris.csv", 2), 100, scratch)
        if "regions" in cases:
            compare_nested("ABIDE NYU regions, 180 x 200", clustering_coefficients(), diagnoses, 5, scratch)
        if "golub" in cases:
            compare_nested("Golub, 72 x 7129", *table("golub.csv", 3), 2, scratch)
        if "edges" in cases:
            edges = np.load(MINING / "abide_usm_edges.npy") / 127
            compare_nested("ABIDE USM edges, 95 x 19900", edges, table("abide_usm_labels.csv", 2)[1], 1, scratch)


if __name__ == "__main__":
    main()
