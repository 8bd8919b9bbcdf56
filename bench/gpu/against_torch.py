"""Times a dense matrix's NMF and SVD beside plain PyTorch on one device, to the same error.

Usage: against_torch.py METAVOX FOCI cuda|cpu. Neither time includes reading the matrix, copying it to the device,
or loading the products' kernels, which metavox does while it reads.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import torch

METAVOX, FOCI, DEVICE = sys.argv[1:]
RANK = 20


def clocked(work: Callable[[], Any]) -> tuple[float, Any]:
    wait = torch.cuda.synchronize if DEVICE == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    value = work()
    wait()
    return time.perf_counter() - start, value


def loading_seconds(x: Any) -> float:
    """What a first SVD takes beyond a second. Like metavox, it starts with cuBLAS ready."""
    clocked(lambda: x[:8, :8] @ x[:8, :8])
    first, second = (clocked(partial(torch.svd_lowrank, x, RANK + 10))[0] for _ in range(2))
    return first - second


def their_svd(x: Any, total: float, goal: float) -> tuple[float, float]:
    """With the fewest power iterations that reach the goal."""
    for steps in range(1, 30):
        seconds, (_, values, _) = clocked(partial(torch.svd_lowrank, x, RANK + 10, steps))
        error = (1 - float(values[:RANK].double().square().sum()) / total) ** 0.5
        if error <= goal:
            break
    return seconds, error


def their_nmf(x: Any, total: float, goal: float) -> tuple[float, float]:
    """Multiplicative updates, until the goal or for 1,000 iterations."""
    w, h = torch.rand(len(x), RANK, device=DEVICE), torch.rand(RANK, x.shape[1], device=DEVICE)

    def ten_steps() -> None:
        for _ in range(10):
            h.mul_(w.T @ x / (w.T @ w @ h + 1e-20)).clamp_(min=1e-15)
            w.mul_(x @ h.T / (w @ (h @ h.T) + 1e-20)).clamp_(min=1e-15)

    seconds = 0.0
    for _ in range(100):
        seconds += clocked(ten_steps)[0]
        gain = 2 * (w * (x @ h.T)).double().sum() - ((w.T @ w) * (h @ h.T)).double().sum()
        error = (1 - float(gain) / total) ** 0.5
        if error <= goal:
            break
    return seconds, error


def main(folder: Path) -> None:
    torch.manual_seed(1)
    matrix, out = folder / "matrix.h5", folder / "out"
    subprocess.run([METAVOX, "voxelize", FOCI, "-o", matrix], check=True, capture_output=True)
    with h5py.File(matrix) as file:
        x = torch.from_numpy(file["matrix"][:]).to(DEVICE)
    total = float(x.square().sum(1).double().sum())
    print(f"PyTorch's first SVD||{loading_seconds(x):.3g} s more, to load kernels")
    for method, peer in (("svd", their_svd), ("nmf", their_nmf)):
        words = ["factor", method, matrix, "-k", RANK, "--device", DEVICE, "-o", out, "--force"]
        subprocess.run([METAVOX, *map(str, words)], check=True, capture_output=True)
        record = json.loads((out / "run.json").read_text())
        ours, goal = record["seconds"]["factors"], record["relative_error"]
        theirs, error = peer(x, total, goal * (1 + 1e-4))
        reading = record["seconds"]["matrix"]
        times = f"{ours:.3g} s to {goal:.5f}, after {reading:.3g} s of reading; PyTorch {theirs:.3g} s to {error:.5f}"
        print(f"dense {method}|{theirs / ours:.1f}x|{times}; target on an H100: 2x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
