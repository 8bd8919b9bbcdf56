"""The survey's jobs: every command that reads data, on inputs that nothing was tuned to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timing import DATA

# isort: split
import metavox
import numpy as np
import pandas as pd

NEUROSYNTH, NEUROQUERY, MINING = (DATA / name for name in ("neurosynth", "neuroquery", "mining"))
AMYGDALA = [-24, -4, -18, 14]

# The usual size is `faces`, and `language` is ten times that.
TOPICS = {"food": 30, "faces": 300, "language": 3000}


@dataclass
class Case:
    command: str
    about: str
    leading: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    output: str | None = "out"
    peer: str = ""  # NiMARE's estimator, for the permutations.
    avx2: bool = False
    operations: float = 0  # The least arithmetic of the plain method, in multiplications and additions.


def write_topic(topic: str, path: Path) -> int:
    """Writes studies of one of Neurosynth's topics as Sleuth text, with made-up sample sizes. Counts their foci."""
    count, random = TOPICS[topic], np.random.default_rng(1)
    select = f"*_{topic}* > {0.2 if count < 1000 else 0.005}"
    table = pd.read_csv(metavox.export(NEUROSYNTH, select=select, output=path.with_suffix(".csv")))
    studies = [own[["x", "y", "z"]].drop_duplicates() for _, own in table.groupby("study")][:count]
    with path.open("w") as file:
        file.write("// Reference=MNI\n")
        for number, foci in enumerate(studies):
            file.write(f"// Study {number}: {topic}\n// Subjects={random.integers(10, 41)}\n")
            file.write(foci.to_csv(sep="\t", header=False, index=False) + "\n")
    return sum(map(len, studies))


def main_effects(folder: Path) -> Iterator[Case]:
    foci = {topic: write_topic(topic, folder / f"{topic}.txt") for topic in TOPICS}
    for method, topic, size, permutations, avx2 in [
        ("ale", "food", 2, 10000, False),
        ("ale", "faces", 2, 2000, False),
        ("ale", "faces", 2, 2000, True),
        ("ale", "language", 2, 200, False),
        ("ale", "food", 3, 10000, False),
        ("ale", "faces", 3, 2000, False),
        ("ale", "food", 0.5, 500, False),
        ("mkda", "food", 2, 10000, False),
        ("mkda", "faces", 2, 2000, True),
        ("mkda", "language", 2, 200, False),
        ("kda", "food", 2, 10000, False),
        ("kda", "language", 2, 200, False),
    ]:
        # A Gaussian covers 34³ mm³ with two operations a voxel, and a sphere 4,189 mm³ with one.
        each = (2 * 34**3 if method == "ale" else 4189) / size**3
        yield Case(
            method,
            f"{topic}, {size} mm",
            [folder / f"{topic}.txt"],
            {"voxel_size": size, "permutations": permutations},
            peer={"ale": "ALE", "mkda": "MKDADensity", "kda": "KDA"}[method] * (size > 1),
            avx2=avx2,
            operations=each * foci[topic] * permutations,
        )


def meta_analyses(folder: Path) -> Iterator[Case]:
    food, faces, language = (folder / f"{topic}.txt" for topic in TOPICS)
    yield Case("ale", "food, TFCE", [food], {"correction": "tfce", "permutations": 1000})
    yield Case("ale", "food, leave-one-out", [food], {"leave_one_out": True, "permutations": 1000})
    yield Case("ale", "NeuroQuery", [NEUROQUERY], {"subjects": 20, "permutations": 20})
    yield Case("kde", "food", [food], {"permutations": 2000})
    yield Case("kde", "language", [language], {"permutations": 100})
    yield Case("kde", "faces, amygdala, 0.5 mm", [faces], {"sphere": AMYGDALA, "voxel_size": 0.5})
    for method in ["ale", "chi2", "kde"]:
        both = {"method": method, "overlap": "drop", "a": faces}
        yield Case("contrast", f"{method}, faces, food", [], both | {"b": food, "permutations": 1000})
        yield Case("contrast", f"{method}, faces, language", [], both | {"b": language, "permutations": 500})
    yield Case("contrast", "kde, amygdala, 0.5 mm", [], both | {"b": language, "sphere": AMYGDALA, "voxel_size": 0.5})
    results = [metavox.ale(own, permutations=100, output=own.with_suffix("")).folder for own in (food, faces)]
    yield Case("conjunction", "food, faces", results)
    yield Case("scale", "food", [food], {"background": language, "permutations": 500})
    yield Case("scale", "faces", [faces], {"background": NEUROQUERY, "permutations": 200})
    yield Case("coactivation", "faces", [faces], {"sphere": AMYGDALA, "permutations": 1000})
    yield Case("coactivation", "NeuroQuery", [NEUROQUERY], {"sphere": AMYGDALA, "subjects": 20, "permutations": 100})
    yield Case("terms", "Neurosynth's topics", [NEUROSYNTH], {"min_weight": 0.05})
    yield Case("terms", "NeuroQuery, 300", [NEUROQUERY], {"most_frequent": 300})
    yield Case("decode", "a sphere", [NEUROQUERY], {"sphere": AMYGDALA})
    yield Case("decode", "a map", [NEUROQUERY], {"map": results[1] / "z.nii.gz"})
    yield Case("mixture", "food", [food])
    yield Case("mixture", "language", [language], {"components": 12})
    yield Case("outliers", "food", [food], {"by": "file"})
    yield Case("outliers", "language", [language], {"by": "file"})
    yield Case("plot", "a map", [results[1] / "z.nii.gz"], output="out.png")
    yield Case("plot", "language", [language], {"view": "cube"}, output="out.pdf")
    yield Case("report", "faces", [results[1]], output=None)


def factorizations(folder: Path) -> Iterator[Case]:
    food, faces, language = (folder / f"{topic}.txt" for topic in TOPICS)
    for method in ["svd", "nmf", "ica", "kmeans"]:
        yield Case("factor", f"{method}, food", [method, food], {"components": 5})
        yield Case("factor", f"{method}, NeuroQuery", [method, NEUROQUERY], {"components": 30, "unit_rows": True})
    yield Case("factor", "cp, Haxby", ["cp", MINING / "haxby_25mm_bold.nii.gz"], {"components": 8})
    atlas = metavox.factor("nmf", faces, components=10, unit_rows=True, output=folder / "atlas").folder
    yield Case("loadings", "food", [food], {"from_": atlas})
    yield Case("loadings", "NeuroQuery", [NEUROQUERY], {"from_": atlas})
    yield Case("related", "food", [food])
    yield Case("related", "language, neighbours", [language], {"neighbours": 5})
    yield Case("segregation", "amygdala", [NEUROQUERY], {"sphere": AMYGDALA})
    yield Case("segregation", "temporal regions", [NEUROQUERY], {"regions": "*Temporal*", "permutations": 1000})
    yield Case("voxelize", "food", [food], output="out.h5")
    yield Case("voxelize", "faces", [faces], output="out.h5")


def tables(folder: Path) -> Iterator[Case]:
    random = np.random.default_rng(1)
    for rows in [600, 60000]:
        centres = 3 * random.normal(size=(7, 12))
        table = pd.DataFrame(random.normal(size=(rows, 12)) + centres[np.arange(rows) % 7]).add_prefix("c")
        table.round(4).to_csv(path := folder / f"{rows}.csv", index=False)
        yield Case("parcellate", f"{rows} rows", [path], {"sweeps": 500})
        yield Case("project", f"fourier, {rows} rows", ["fourier", path])
        yield Case("project", f"sammon, {rows} rows", ["sammon", path], {"iterations": 200 if rows < 1000 else 2})
    yield Case("parcellate", "NeuroQuery, amygdala", [NEUROQUERY], {"sphere": AMYGDALA, "sweeps": 500})
    yield Case("project", "pca, SRBCT", ["pca", MINING / "srbct.csv"], {"features": 50, "classify": "lda"})
    yield Case("learn", "svm, SRBCT", ["svm", MINING / "srbct.csv"], {"permutations": 20})
    abide = {"labels": MINING / "abide_usm_labels.csv", "networks": True, "permutations": 2}
    for method in ["stm", "dusk", "clustering"]:
        yield Case("learn", f"{method}, ABIDE", [method, MINING / "abide_usm_edges.npy"], abide)
    for rows in [20, 2000]:
        effects = {"study": np.arange(rows), "effect": random.normal(size=rows), "se": 0.1 + random.random(rows)}
        pd.DataFrame(effects).to_csv(path := folder / f"effects-{rows}.csv", index=False)
        yield Case("effects", f"{rows} studies", [path])


def literatures(folder: Path) -> Iterator[Case]:
    for about, source in [("food", folder / "food.txt"), ("NeuroQuery", NEUROQUERY)]:
        yield Case("check", about, [source], output=None)
        yield Case("import", about, [source], output="out.h5")
        yield Case("export", about, [source], output="out.json")
    yield Case("graph", "Neurosynth's coauthors", ["coauthors", NEUROSYNTH])
    yield Case("site", "food", [folder / "food.txt"])
    yield Case("site", "language", [folder / "language.txt"])
    for count in [50, 50000]:
        options = {"experiments": count, "centres": AMYGDALA[:3], "noise": 10}
        yield Case("simulate", f"{count} experiments", [], options, output="out.txt")


def all_cases(folder: Path) -> Iterator[Case]:
    for group in [main_effects, meta_analyses, factorizations, tables, literatures]:
        yield from group(folder)
