"""Times MKDA, the contrasts, SCALE and term maps beside NiMARE, and TFCE beside JALE, on one core each.

Usage: against_relatives.py METAVOX JALE_PYTHON. Run nothing else meanwhile.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from timing import DATA, METAVOX, metavox, seconds_each, seconds_of, timed

# isort: split
import nimare
import pandas as pd
import scipy.sparse
from against_nimare import permutation_seconds
from nimare.correct import FDRCorrector
from nimare.meta.cbma import SCALE, ALESubtraction, MKDAChi2, MKDADensity

MASK = str(DATA / "masks/mni152_2mm.nii.gz")
PAIN, REWARD, MEMORY = (DATA / "foci" / name for name in ("pain.txt", "reward-100.txt", "memory-1000.txt"))
ONE_CORE = ("--force", "--device", "cpu", "--threads", 1)

Row = tuple[str, float, float]


def ours(out: Path, permutations: int, *words: object) -> float:
    """Seconds per permutation, with the pilots and the set-up."""

    def once() -> float:
        metavox(*words, "-o", out, "--permutations", permutations, *ONE_CORE)
        return seconds_of(out, "permutations") / permutations

    return statistics.median(once() for _ in range(3))


def studies(path: Path) -> Any:
    return nimare.io.convert_sleuth_to_studyset(str(path))


def corrections(estimator: Any, *groups: Path, count: int) -> float:
    result = estimator.fit(*map(studies, groups))
    return seconds_each(lambda n: estimator.correct_fwe_montecarlo(result, n_iters=n, n_cores=1), count)


def subtraction(a: Path, b: Path, count: int) -> float:
    groups = studies(a), studies(b)
    return seconds_each(lambda n: ALESubtraction(mask=MASK, n_iters=n).fit(*groups), count)


def scale(path: Path, count: int) -> float:
    """NiMARE draws once for the uncorrected p, and once more for the correction."""
    foci = studies(MEMORY).coordinates[["x", "y", "z"]].to_numpy()
    group = studies(path)

    def run(iterations: int) -> None:
        estimator = SCALE(foci, mask=MASK, n_iters=iterations)
        estimator.correct_fwe_montecarlo(estimator.fit(group), n_iters=iterations, n_cores=1)

    return seconds_each(run, count)


def jale_tfce(path: Path) -> float:
    script = Path(__file__).with_name("jale_tfce.py")
    return float(subprocess.run([sys.argv[2], script, METAVOX, path], capture_output=True, check=True).stdout)


def permutation_rows(out: Path) -> Iterator[Row]:
    for path, count in ((PAIN, 200), (REWARD, 100), (MEMORY, 20)):
        peer = permutation_seconds(MKDADensity(mask=MASK).fit(studies(path)), count)
        yield f"MKDA, {path.name}", peer, ours(out, 50 * count, "mkda", path)
    contrast = partial(ours, out, 10000, "contrast", "--a", REWARD, "--b", PAIN, "--method")
    yield "ALE contrast", subtraction(REWARD, PAIN, 200), contrast("ale")
    yield "Chi-square contrast", corrections(MKDAChi2(mask=MASK), REWARD, PAIN, count=20), contrast("chi2")
    for path, count in ((PAIN, 100), (REWARD, 10)):
        yield f"SCALE, {path.name}", scale(path, count), ours(out, 10000, "scale", path, "--background", MEMORY)
    for path in (PAIN, REWARD):
        yield f"TFCE, {path.name} (JALE)", jale_tfce(path), ours(out, 1000, "ale", path, "--correction", "tfce")


def term_row(out: Path) -> Row:
    release = DATA / "neuroquery"
    whole, megabytes = metavox("terms", release, "--most-frequent", 1000, "-o", out, *ONE_CORE)
    coordinates, metadata, features, vocabulary = (
        str(next(release.glob(f"*{part}*"))) for part in ("coordinates", "metadata", "features", "vocabulary.txt")
    )
    # Without the terms, which would slow NiMARE's every fit.
    corpus = nimare.io.convert_neurosynth_to_studyset(coordinates, metadata)
    ids = pd.read_table(metadata)["id"].astype(str).to_numpy() + "-1"
    counts = scipy.sparse.load_npz(features).tocsc()
    terms = Path(vocabulary).read_text().splitlines()

    def association(term: str) -> float:
        chosen = set(ids[counts[:, [terms.index(term)]].nonzero()[0]])
        groups = corpus.slice(list(chosen)), corpus.slice([name for name in corpus.ids if name not in chosen])
        return timed(lambda: FDRCorrector().transform(MKDAChi2(mask=MASK).fit(*groups)))

    peer = statistics.median(map(association, ("pain", "reward", "face", "speech", "amygdala")))
    return f"A term of 1,000 ({whole:.1f} s with files, {megabytes:.0f} MB)", peer, seconds_of(out, "maps") / 1000


def show(row: Row) -> None:
    name, peer, own = row
    print(f"| {name} | {peer * 1e3:.3g} | {own * 1e3:.3g} | {peer / own:.0f} |", flush=True)


def main() -> None:
    print(f"NiMARE {nimare.__version__}\n\n| Job | Peer, ms | metavox, ms | Ratio |\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for row in permutation_rows(Path(folder) / "result"):
            show(row)
        show(term_row(Path(folder) / "result"))


if __name__ == "__main__":
    main()
