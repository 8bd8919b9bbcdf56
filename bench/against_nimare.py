"""Times metavox beside NiMARE on the same files, and prints Markdown tables.

Usage: against_nimare.py METAVOX [permutations] [whole] [import]. Run nothing else meanwhile.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from timing import DATA, METAVOX, metavox, seconds_of, timed

# isort: split
import nimare
from nimare.correct import FWECorrector
from nimare.meta.cbma import ALE

REPEATS = 3

# Input, voxel size in mm, and permutations for metavox and for NiMARE.
CASES = [
    ("pain.txt", 2, 20000, 50),
    ("pain.txt", 1, 10000, 5),
    ("pain.txt", 0.5, 2000, 1),
    ("reward-100.txt", 2, 5000, 15),
    ("memory-1000.txt", 2, 400, 3),
    ("memory-1000.txt", 1, 100, 1),
]


def ale(source: Path, out: Path, permutations: int, threads: int, *options: object) -> tuple[float, float]:
    """Returns the seconds per permutation and the peak megabytes."""
    fixed = ["--force", "--device", "cpu", "--permutations", permutations, "--threads", threads]
    _, megabytes = metavox("ale", source, "-o", out, *fixed, *options)
    return seconds_of(out, "permutations") / permutations, megabytes


def mask_of(result: Path) -> Any:
    """The mask of a metavox run whose map is nowhere zero inside it."""
    import nibabel

    image = nibabel.load(result / "stat.nii.gz")
    return nibabel.Nifti1Image((image.get_fdata(dtype="float32") > 0).astype("uint8"), image.affine)


def permutation_seconds(result: Any, count: int) -> float:
    """The median time that NiMARE spends inside one permutation of a main effect, after the one that compiles."""
    estimator = result.estimator
    name = "_correct_fwe_montecarlo_permutation"
    permute = getattr(estimator, name)
    seconds = []

    def clocked(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        maxima = permute(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return maxima

    with mock.patch.object(estimator, name, clocked):
        estimator.correct_fwe_montecarlo(result, n_iters=1 + count, n_cores=1)
    return statistics.median(seconds[1:])


def fitted(method: Any, source: Path, size: float, out: Path) -> Any:
    """NiMARE's result on metavox's grid."""
    metavox("ale", DATA / "foci/memory-1000.txt", "-o", out, "--force", "--permutations", 0, "--voxel-size", size)
    return method(mask=mask_of(out)).fit(nimare.io.convert_sleuth_to_studyset(str(source)))


def compare_permutations(out: Path) -> None:
    print("| Input | NiMARE, ms | metavox, ms | Ratio | Two threads | Peak MB |\n" + "| --- " * 6 + "|")
    for name, size, ours, theirs in CASES:
        source = DATA / "foci" / name
        result = fitted(ALE, source, size, out)
        # In turns, since a shared host's speed drifts.
        rounds = []
        for _ in range(REPEATS):
            peer = permutation_seconds(result, theirs)
            (one, _), (two, megabytes) = (ale(source, out, ours, n, "--voxel-size", size) for n in (1, 2))
            rounds.append((peer, one, two))
        peer, one, two = map(statistics.median, zip(*rounds, strict=True))
        cells = f"{peer * 1e3:.0f} | {one * 1e3:.3g} | {peer / one:.0f} | {one / two:.2f} | {megabytes:.0f}"
        print(f"| {name}, {size} mm | {cells} |", flush=True)
    seconds, megabytes = ale(DATA / "neurosynth", out, 100, 2, "--subjects", 20)
    print(f"\nAll of Neurosynth, 2 mm, two threads: {seconds * 1e3:.0f} ms a permutation, {megabytes:.0f} MB\n")


def compare_whole_command(out: Path) -> None:
    source = DATA / "foci/pain.txt"

    def peer() -> None:
        result = ALE(mask=str(DATA / "masks/mni152_2mm.nii.gz")).fit(nimare.io.convert_sleuth_to_studyset(str(source)))
        corrected = FWECorrector(method="montecarlo", n_iters=10000, n_cores=2).transform(result)
        corrected.save_maps(str(out.with_name("nimare")))

    ours = statistics.median(metavox("ale", source, "-o", out, "--force", "--threads", 2)[0] for _ in range(9))
    theirs = timed(peer)
    print(f"Whole command, two cores: NiMARE {theirs:.0f} s, metavox {ours:.3f} s, ratio {theirs / ours:.0f}\n")


def selection_seconds(corpus: Path) -> float:
    program = str(Path(METAVOX).with_name("kernel_benchmarks"))
    command = [program, "--benchmark_filter=open_and", "--benchmark_format=json"]
    environment = {**os.environ, "METAVOX_CORPUS": str(corpus)}
    report = json.loads(subprocess.run(command, capture_output=True, check=True, env=environment).stdout)
    return float(report["benchmarks"][0]["real_time"]) / 1e3


def compare_import(out: Path) -> None:
    release = DATA / "neurosynth"
    corpus = out.with_name("corpus.h5")
    coordinates, metadata, features, vocabulary = (
        str(next(release.glob(f"*{part}*"))) for part in ("coordinates", "metadata", "features", "vocabulary")
    )
    annotations = {"features": features, "vocabulary": vocabulary}
    theirs = {
        convert.__name__: timed(partial(convert, coordinates, metadata, annotations_files=annotations))
        for convert in (nimare.io.convert_neurosynth_to_dataset, nimare.io.convert_neurosynth_to_studyset)
    }
    for name, seconds in theirs.items():
        print(f"NiMARE {name}: {seconds:.1f} s")

    print("\n| Job | Seconds | Peak MB |\n| --- | --- | --- |")
    for copies in (1, 10):
        jobs: dict[str, list[object]] = {
            "import": ["import", *[release] * copies, "-o", corpus, "--force"],
            "check of one topic": ["check", corpus, "--select", "*pain* > 0.3"],
        }
        for name, words in jobs.items():
            seconds, megabytes = statistics.median_low(metavox(*words) for _ in range(7))
            ratio = f" ({min(theirs.values()) / seconds:.0f} times NiMARE)" if (name, copies) == ("import", 1) else ""
            print(f"| {name}, {copies} x Neurosynth | {seconds:.3f}{ratio} | {megabytes:.0f} |", flush=True)
        print(f"| opening and selecting alone | {selection_seconds(corpus):.4f} | |")


def main() -> None:
    parts = {"permutations": compare_permutations, "whole": compare_whole_command, "import": compare_import}
    devices = subprocess.run([METAVOX, "devices"], capture_output=True, text=True, check=True).stdout
    print(f"NiMARE {nimare.__version__}; metavox on {devices.splitlines()[0]}\n")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(folder) / "result")


if __name__ == "__main__":
    main()
