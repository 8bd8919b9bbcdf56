"""Runs the examples of each page of the manual, in order and as they stand."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import metavox
import nibabel
import numpy as np
import pandas as pd
import pytest
from test_figures import brain, hemispheres

ROOT = Path(__file__).resolve().parents[2]

# These install or need a cluster. The tests of installs, of the CMake package and of clusters stand for them.
ELSEWHERE = ("./dev", "cmake", "conda", "pip", "mpirun", "srun")


def snippets_of(page):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```|^    (\S[^\n]*)", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = [(kind, code) if kind else ("sh", line.removeprefix("build/")) for kind, code, line in blocks]
    is_command = re.compile(r"(metavox|printf) ").match
    return [(kind, code) for kind, code in lines if kind in ("python", "toml") or is_command(code)]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if snippets_of(page)]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """All that the examples name."""
    if "METAVOX_TEST_DATA" not in os.environ:
        pytest.skip("METAVOX_TEST_DATA is not set")
    data, folder = Path(os.environ["METAVOX_TEST_DATA"]) / "data", tmp_path_factory.mktemp("manual")
    for name, source in {
        "neurosynth": "neurosynth",
        "neurosynth-folder": "neurosynth",
        "neuroquery": "neuroquery",
        "iris.csv": "mining/iris.csv",
        "golub.csv": "mining/golub.csv",
        "studyset.json": "tables/nimads_studyset.json",
        "annotation.json": "tables/nimads_annotation.json",
    }.items():
        (folder / name).symlink_to(data / source)
    shutil.copytree(ROOT / "configs", folder / "configs")
    for name in ["foci", "pain", "mni", "my-foci", "new", "one", "semantic"]:
        (folder / f"{name}.txt").write_text(metavox.example())
    for name in ["reward", "other", "emotion", "talairach"]:
        text = "\n\n".join((data / "foci/reward-100.txt").read_text().split("\n\n")[:20])
        (folder / f"{name}.txt").write_text(text.replace("MNI", "Talairach") if name == "talairach" else text)

    corpus = pd.read_csv(metavox.export(data / "foci/reward-100.txt", output=folder / "corpus.csv"))
    numbers = corpus.groupby("study").ngroup()
    terms = {"pain": 2, "reward": 3, "memory": 4, "working memory": 5, "fear": 6, "anger": 7}
    studies = [
        {
            "id": f"Wager {2004 + number}",
            "year": 2004 + number % 20,
            "authors": f"Author {number % 7}, Writer {number % 5}",
            "analyses": [
                {
                    "id": str(number),
                    "metadata": {"sample_size": 20} | {term: float(number % n == 0) for term, n in terms.items()},
                    "points": [{"coordinates": mm, "space": "MNI"} for mm in own[["x", "y", "z"]].to_numpy().tolist()],
                }
            ],
        }
        for number, own in corpus.groupby(numbers)
    ]
    (folder / "corpus.json").write_text(json.dumps({"studies": studies}))
    metavox.import_(folder / "corpus.json", output=folder / "corpus.h5")
    sheet = corpus[numbers < 20][["study", "subjects", "x", "y", "z", "space"]].assign(task="go", label="insula")
    for name in ["foci", "sheet"]:
        sheet.to_excel(folder / f"{name}.xlsx", index=False)

    mask = brain(False)
    mask.to_filename(folder / "brain.nii.gz")
    labels = np.uint8(np.indices(mask.shape)[0] // 2 + 1)
    for name in ["aal", "atlas"]:
        nibabel.Nifti1Image(labels, mask.affine).to_filename(folder / f"{name}.nii.gz")
    (folder / "aal.txt").write_text("".join(f"{label} slab{label}\n" for label in np.unique(labels)))
    for name, surface in zip(["lh", "rh"], hemispheres(), strict=True):
        surface.to_filename(folder / f"{name}.gii")
    with h5py.File(folder / "data.h5", "w") as file:
        file["bold"] = np.random.default_rng(1).laplace(size=(40, labels.size)).astype("f4")
    for name in ["pain", "reward"]:
        result = metavox.ale(folder / f"{name}.txt", permutations=100, output=folder / f"{name}_result")
    shutil.copy(result.folder / "z.nii.gz", folder)
    (folder / "emotions.tsv").write_text("term\tparent\nfear\temotion\nanger\temotion\n")
    (folder / "trials.csv").write_text("study,effect,se\nA,0.5,0.2\nB,-0.1,0.25\nC,1.2,0.4\n")
    references = [f"10.1000/a{i},10.1000/a{i + k},Journal {(i * k) % 5}\n" for i in range(12) for k in (1, 2, 3)]
    (folder / "citations.csv").write_text("citing,cited,cited_journal\n" + "".join(references))
    write_tracts(folder)
    write_subjects(folder)
    write_scans(folder, mask)
    return folder


def write_tracts(folder):
    """Two subjects, in each of whom the halves of a seed reach different targets."""
    seed, random = np.ones((6, 6, 4), "u1"), np.random.default_rng(1)
    nibabel.Nifti1Image(seed, np.eye(4)).to_filename(folder / "seed.nii.gz")
    for subject in ["sub-01", "sub-02"]:
        (folder / subject).mkdir()
        counts = {f"target{i}": random.poisson(20 + 200 * (np.indices(seed.shape)[0] // 3 == i)) for i in range(3)}
        for name, own in counts.items():
            nibabel.Nifti1Image(np.float32(own), np.eye(4)).to_filename(folder / subject / f"seeds_to_{name}.nii.gz")
    pd.DataFrame({name: own.ravel() for name, own in counts.items()}).to_csv(folder / "profiles.csv")


def write_subjects(folder):
    """Forty subjects of two classes, in every kind of view."""
    random, ids = np.random.default_rng(1), [f"sub-{i:02}" for i in range(40)]
    people = pd.DataFrame({"participant_id": ids, "label": ["patient", "control"] * 20})
    people.assign(site=np.arange(40) // 10).to_csv(folder / "participants.tsv", sep="\t", index=False)
    for name, width in [("volumes", 60), ("regions", 8), ("new_regions", 8), ("clinic", 3), ("new_clinic", 3)]:
        values = pd.DataFrame(random.normal(size=(40, width))).add_prefix(name.removeprefix("new_"))
        people.join(values).to_csv(folder / f"{name}.csv", index=False)
    for name in ["t1", "new_t1"]:
        nibabel.Nifti1Image(random.random((4, 5, 6, 40), "f4"), np.eye(4)).to_filename(folder / f"{name}.nii.gz")
    halves = random.random((40, 6, 6)) / 2
    networks = halves + halves.transpose(0, 2, 1)
    np.save(folder / "connectivity.npy", networks.T)
    (folder / "matrices").mkdir()
    for name, network in zip(ids, networks, strict=True):
        np.savetxt(folder / f"matrices/{name}.txt", network)


def write_scans(folder, mask):
    random = np.random.default_rng(1)
    for name in ["run1", "run2", "rest"]:
        nibabel.Nifti1Image(random.random((*mask.shape, 20), "f4"), mask.affine).to_filename(folder / f"{name}.nii.gz")
    nodes = np.zeros(mask.shape, "u1")
    nodes[3:6, 5:8, 5:8], nodes[10:13, 10:13, 5:8] = 1, 2
    nibabel.Nifti1Image(nodes, mask.affine).to_filename(folder / "dmn.nii.gz")
    (folder / "dmn.tsv").write_text("1\tback\n2\tfront\n")


def run_line(line):
    words = shlex.split(line, comments=True)
    if "--shard" in words:
        count = int(words[words.index("--shard") + 1].partition("/")[2])
        line = " && ".join(re.sub(r"--shard \d+", f"--shard {i + 1}", line.partition("#")[0]) for i in range(count))
    elif "-o" in words:
        # Examples reuse their outputs' names.
        output = Path(words[words.index("-o") + 1])
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
    subprocess.run(
        line, shell=True, check=True, env=os.environ | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, files):
    shutil.copytree(files, ".", symlinks=True, dirs_exist_ok=True)
    names = {}
    for number, (kind, code) in enumerate(snippets_of(page)):
        if kind == "python":
            exec(code, names)
        elif kind == "toml":
            Path(f"job-{number}.toml").write_text(code)
            run_line(f"metavox run job-{number}.toml --force")
        else:
            run_line(code)


def test_no_example_is_passed_over():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        run = "\n".join(code for _, code in snippets_of(page))
        for line in re.findall(r"^    (\S.*metavox.*|metavox.*)", page.read_text(), re.MULTILINE):
            assert line.removeprefix("build/") in run or line.startswith(ELSEWHERE), page
