"""Times figures beside nilearn's, what the report adds to the example, and the site of Neurosynth."""

import os
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import timing

os.environ["MPLBACKEND"] = "agg"

import matplotlib.pyplot as plt
import metavox
import nibabel
import numpy as np
import pandas as pd
from nilearn import datasets, plotting


def best(work: Callable[[], object], runs: int) -> float:
    return min(timing.timed(work) for _ in range(runs))


def figures(folder: Path) -> None:
    pain = timing.DATA / "foci/pain.txt"
    fine = metavox.ale(pain, voxel_size=1, permutations=0, output=folder / "fine", no_report=True).folder / "z.nii.gz"
    usual = metavox.ale(pain, permutations=100, output=folder / "usual").folder / "z_thresholded.nii.gz"
    foci = pd.read_csv(metavox.export(pain, output=folder / "pain.csv"))[["x", "y", "z"]].to_numpy()
    meshes = datasets.fetch_surf_fsaverage()
    cuts = [-34, -10, 2, 20, 34, 52]
    cases: dict[str, tuple[Path, dict[str, Any], Callable[[], object]]] = {
        "Three slices": (usual, {"view": "ortho"}, lambda: plotting.plot_stat_map(usual)),
        "Six slices": (usual, {"cuts": cuts}, lambda: plotting.plot_stat_map(usual, display_mode="z", cut_coords=cuts)),
        "Glass brain": (usual, {"view": "glass"}, lambda: plotting.plot_glass_brain(usual, display_mode="lyrz")),
        "Glass brain, 1 mm": (fine, {"view": "glass"}, lambda: plotting.plot_glass_brain(fine, display_mode="lyrz")),
        "Foci": (pain, {}, lambda: plotting.plot_markers(np.ones(len(foci)), foci, node_vmin=0, colorbar=False)),
        "Cortex": (
            usual,
            {"surface": [meshes["pial_left"], meshes["pial_right"]]},
            lambda: plotting.plot_img_on_surf(nibabel.load(usual)),
        ),
    }

    def theirs(draw: Callable[[], object], path: Path) -> None:
        draw()
        plt.gcf().savefig(path, dpi=300 * 7.1 / plt.gcf().get_figwidth())  # As many pixels across.
        plt.close("all")

    print("| Figure | Format | nilearn, ms | metavox, ms | Ratio | As a command, ms |")
    for name, (source, options, draw) in cases.items():
        for ending in ["png", "pdf", "svg"]:
            path = folder / f"{name}.{ending}"
            peer = best(partial(theirs, draw, folder / f"nilearn {name}.{ending}"), 1 if name == "Cortex" else 3)
            ours = best(partial(metavox.plot, source, output=path, force=True, **options), 5)
            words = [word for key, value in options.items() for word in [f"--{key}", *np.atleast_1d(value)]]
            whole = min(timing.metavox("plot", source, *words, "-o", path, "--force")[0] for _ in range(3))
            print(
                f"| {name} | {ending} | {1e3 * peer:.0f} | {1e3 * ours:.1f} | {peer / ours:.0f} | {1e3 * whole:.0f} |"
            )


def report(folder: Path) -> None:
    words = ["ale", timing.DATA / "foci/pain.txt", "-o", folder / "example", "--force"]
    pairs = [(timing.metavox(*words, "--no-report")[0], timing.metavox(*words)[0]) for _ in range(15)]
    without, with_it = map(statistics.median, zip(*pairs, strict=True))
    size = (folder / "example/report.html").stat().st_size / 1e6
    print(f"Example: {without:.3f} s; {with_it:.3f} s with a report of {size:.1f} MB: {with_it / without - 1:+.0%}")


def site(folder: Path) -> None:
    corpus = metavox.import_(timing.DATA / "neurosynth", output=folder / "corpus.h5")
    for name, more in [("New", []), ("Unchanged", []), ("Without one paper", ["--select", "not study = 9084599"])]:
        seconds, peak = timing.metavox("site", corpus, "-o", folder / "site", *more)
        print(f"Site, {name}: {seconds:.1f} s, {peak:.0f} MB")
    sizes = [path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file()]
    print(f"It has {len(sizes)} files, of {sum(sizes) / 1e6:.0f} MB")


with tempfile.TemporaryDirectory() as scratch:
    for part in [report, figures, site]:
        part(Path(scratch))
