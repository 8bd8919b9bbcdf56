"""Times factorizations beside scikit-learn's, on the same cores and to the same error, and prints Markdown tables.

Usage: against_sklearn.py METAVOX [memory|neurosynth|dense]. Run nothing else meanwhile. Neurosynth takes 16 GB.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import DATA, metavox

# OpenBLAS takes its AVX2 kernels on some processors whose AVX-512 is twice as fast.
if "avx512dq" in Path("/proc/cpuinfo").read_text():
    os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX")

import h5py
import nibabel
import numpy as np
import pandas as pd
import sklearn
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from sklearn.decomposition import non_negative_factorization
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0))
SIGMA = 10 / np.sqrt(8 * np.log(2)) / 2  # In voxels.
MASK = nibabel.load(DATA / "masks/mni152_2mm.nii.gz")
INSIDE = np.asarray(MASK.dataobj) > 0
STARTS = 3  # Of k-means, for both programs.
Array = Any


def clocked(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    value = work()
    return time.perf_counter() - start, value


def foci_of(path: Path, folder: Path) -> list[Array]:
    """Each experiment's distinct foci, in voxels."""
    metavox("export", path, "-o", folder / "foci.txt", "--force", "--subjects", 20, "--output-space", "mni")
    blocks = (folder / "foci.txt").read_text().split("\n\n")
    rows = [[line.split() for line in block.splitlines() if not line.startswith("//")] for block in blocks]
    inverse = np.linalg.inv(MASK.affine)
    return [nibabel.affines.apply_affine(inverse, np.unique(np.array(own, float), axis=0)) for own in rows if own]


def by_products(experiments: list[Array]) -> Array:
    """The quickest way to the matrix that we know in NumPy: a row is one matrix product."""
    indices = np.nonzero(INSIDE)
    axes = [np.arange(own.min(), own.max() + 1) for own in indices]
    places = np.flatnonzero(INSIDE[np.ix_(*axes)])
    matrix = np.empty((len(experiments), len(places)), np.float32)
    for row, foci in zip(matrix, experiments, strict=True):
        distances = [(axis - foci[:, [i]]) / SIGMA for i, axis in enumerate(axes)]
        x, y, z = ((np.exp(-d * d / 2) * (abs(d) < 5) / SIGMA / np.sqrt(2 * np.pi)).astype("f4") for d in distances)
        np.take((x[:, :, None] * y[:, None]).reshape(len(foci), -1).T @ (z / len(foci)), places, out=row, mode="clip")
    return matrix


def by_filter(experiments: list[Array]) -> None:
    """The usual way: round the foci to voxels, and smooth."""
    for foci in experiments:
        volume = np.zeros(INSIDE.shape, np.float32)
        np.add.at(volume, tuple(np.clip(np.round(foci).astype(int), 0, np.array(INSIDE.shape) - 1).T), 1 / len(foci))
        gaussian_filter(volume, SIGMA, mode="constant")[INSIDE]


def squares_of(matrix: Array) -> float:
    return float(sum(np.square(part, dtype=float).sum() for part in np.array_split(matrix, 1 + matrix.size // 10**7)))


def their_svd(matrix: Array, rank: int, _: float) -> tuple[float, float]:
    seconds, (_u, values, _v) = clocked(lambda: randomized_svd(matrix, rank, random_state=0))
    return seconds, float(np.sqrt(1 - np.square(values, dtype=float).sum() / squares_of(matrix)))


def their_nmf(matrix: Array, rank: int, goal: float) -> tuple[float, float]:
    """Stops as soon as it has metavox's error, or at its own limit of 200 iterations."""
    total, step = squares_of(matrix), 10
    seconds, error, w, h = 0.0, 1.0, None, None
    with sklearn.config_context(assume_finite=True):
        for _ in range(200 // step):
            start = time.perf_counter()
            init = "nndsvda" if w is None else "custom"
            w, h, _ = non_negative_factorization(matrix, w, h, rank, init=init, max_iter=step, random_state=0)
            seconds += time.perf_counter() - start
            grams = [own.astype(float) @ own.T.astype(float) for own in (w.T, h)]
            error = np.sqrt(1 + ((grams[0] * grams[1]).sum() - 2 * (w * (matrix @ h.T)).sum(dtype=float)) / total)
            if error <= goal * (1 + 1e-4):
                break
    return seconds, float(error)


def their_kmeans(matrix: Array, rank: int, _: float) -> tuple[float, float]:
    seconds, fit = clocked(lambda: KMeans(rank, n_init=STARTS, random_state=0).fit(matrix))
    # Its own inertia is summed in single precision.
    inertia = squares_of(matrix - fit.cluster_centers_[fit.labels_])
    return seconds, float(np.sqrt(inertia / squares_of(matrix - matrix.mean(0, dtype=float).astype("f4"))))


PEERS = {"svd": their_svd, "nmf": their_nmf, "kmeans": their_kmeans}


def ours(method: str, source: object, rank: int, out: Path, *more: object) -> tuple[float, float, dict[str, Any]]:
    words = ("factor", method, source, "-k", rank, "-o", out, "--force", "--device", "cpu", *more)
    seconds, megabytes = min(metavox(*words) for _ in range(2))
    return seconds, megabytes, json.loads((out / "run.json").read_text())


def header(*names: str) -> None:
    print("\n| " + " | ".join(names) + " |\n" + "| --- " * len(names) + "|")


def from_foci(name: str, path: Path, jobs: list[tuple[str, int]], folder: Path) -> None:
    experiments = foci_of(path, folder)
    filtering = clocked(lambda: by_filter(experiments[:200]))[0] * len(experiments) / 200
    building, matrix = clocked(lambda: by_products(experiments))
    print(f"\n{name}: the matrix takes {filtering:.3g} s with SciPy's filter, and {building:.3g} s by products.")
    header("Job", "scikit-learn, s", "Error", "metavox, s", "Error", "Ratio, filter", "Ratio, products", "Peak MB")
    for method, rank in jobs:
        seconds, megabytes, record = ours(method, path, rank, folder / "out")
        theirs, error = PEERS[method](matrix, rank, record["relative_error"])
        print(
            f"| {name}, {method} {rank} | {theirs:.3g} | {error:.5f} | {seconds:.3g} | {record['relative_error']:.5f} |"
            f" {(filtering + theirs) / seconds:.0f} | {(building + theirs) / seconds:.0f} | {megabytes:.0f} |",
            flush=True,
        )


def dense(folder: Path) -> None:
    random = np.random.default_rng(1)

    def planted(rows: int, columns: int) -> Array:
        left, right = (random.gamma(0.3, 1, (side, 60)).astype("f4") for side in (rows, columns))
        return (left / np.arange(1, 61, dtype="f4")) @ right.T + 0.3 * random.random((rows, columns), "f4")

    matrices: dict[str, Callable[[], Array]] = {
        "memory set": lambda: by_products(foci_of(DATA / "foci/memory-1000.txt", folder)),
        "planted": lambda: planted(10_000, 10_000),
        "planted, tall": lambda: planted(200_000, 200),
        "uniform, narrow": lambda: random.random((200_000, 8), "f4"),
        "Golub": lambda: np.log(pd.read_csv(DATA / "mining/golub.csv").select_dtypes("number").clip(1)).to_numpy("f4"),
    }
    header("Matrix", "Job", "scikit-learn, s", "Error", "metavox, s", "Error", "Ratio", "Whole command, s")
    for name, make in matrices.items():
        matrix = np.ascontiguousarray(make())
        with h5py.File(folder / "matrix.h5", "w") as file:
            file["x"] = matrix
        for method in PEERS:
            more = ("--restarts", STARTS) if method == "kmeans" else ()
            rank = min(20, matrix.shape[1] // 2)
            whole, _, record = ours(method, f"{folder}/matrix.h5:/x", rank, folder / "out", *more)
            theirs, error = PEERS[method](matrix, rank, record["relative_error"])
            seconds = record["seconds"]["factors"]
            print(
                f"| {name}, {len(matrix):,} by {matrix.shape[1]:,} | {method} | {theirs:.3g} | {error:.5f} |"
                f" {seconds:.3g} | {record['relative_error']:.5f} | {theirs / seconds:.1f} | {whole:.3g} |",
                flush=True,
            )


def main(folder: Path, parts: list[str]) -> None:
    print(f"scikit-learn {sklearn.__version__}, {CORES} cores")
    if "memory" in parts:
        from_foci("memory", DATA / "foci/memory-1000.txt", [("svd", 50), ("nmf", 20)], folder)
    if "dense" in parts:
        dense(folder)
    if "neurosynth" in parts:
        from_foci("Neurosynth", DATA / "neurosynth", [("svd", 50), ("nmf", 50)], folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(CORES):
        main(Path(scratch), sys.argv[2:] or ["memory", "dense", "neurosynth"])
