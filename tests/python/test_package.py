import gc
import inspect
import keyword
import os
import pickle
import pty
import re
import signal
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path

import h5py
import metavox
import nibabel
import numpy as np
import pandas as pd
import pytest

QUICK = {"permutations": 20, "no_report": True}


def stat(result):
    return result.maps["stat"].get_fdata()


def test_every_command_is_a_function_with_its_options_and_defaults():
    sections = metavox.reference().split("## metavox ")[1:]
    assert len(sections) > 30
    for section in sections:
        name = section.split()[0]
        parameters = inspect.signature(getattr(metavox, "import_" if name == "import" else name)).parameters
        for option, default in re.findall(r"^\| `(?:-., )?--([\w-]+).*?` \| (.*?) \|", section, re.MULTILINE):
            own = parameters[option.replace("-", "_") + "_" * keyword.iskeyword(option)].default
            if isinstance(own, int | float) and not isinstance(own, bool):
                assert own == float(default)
            elif isinstance(own, str):
                assert own == default


def test_a_result_is_the_command_lines(command):
    result = metavox.ale("pain.txt", permutations=100, connectivity=18, seed=np.int64(3), leave_one_out=False)
    command("ale pain.txt --permutations 100 --connectivity 18 --seed 3 -o cli")
    for name, image in result.maps.items():
        theirs = nibabel.load(f"cli/{name}.nii.gz")
        np.testing.assert_array_equal(image.dataobj, theirs.dataobj)
        np.testing.assert_array_equal(image.affine, theirs.affine)
        assert image.header["sform_code"] == 4
    theirs = pd.read_csv("cli/clusters.tsv", sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(result.tables["clusters"], theirs, check_dtype=False)
    with h5py.File("cli/result.h5") as file:
        np.testing.assert_array_equal(result.arrays["null/max_size"], file["null/max_size"], strict=True)
    assert result.row("clusters/label", 1) == theirs.label[1]

    result.save("saved")
    for name in ["z.nii.gz", "clusters.tsv", "report.html"]:
        assert Path("saved", name).read_bytes() == Path("cli", name).read_bytes()
    command("run saved/job.toml")
    assert Path("saved-again/z.nii.gz").read_bytes() == Path("cli/z.nii.gz").read_bytes()
    with pytest.raises(metavox.InputError, match="exists already"):
        result.save("saved")
    assert pickle.loads(pickle.dumps(metavox.Result("saved"))).methods == result.methods


def test_a_temporary_folder_lasts_as_long_as_it_is_needed():
    result = metavox.ale("pain.txt", **QUICK)
    folder, maps = result.folder, result.maps
    del result
    gc.collect()
    image = maps["z"]
    del maps
    gc.collect()
    assert not folder.exists()
    assert image.get_fdata().max() == pytest.approx(6.73, abs=0.01)


def test_tables_arrays_and_nimares_objects_give_what_the_file_does():
    from nimare.io import convert_sleuth_to_dataset, convert_sleuth_to_studyset

    expected = metavox.ale("pain.txt", **QUICK)
    table = pd.read_csv(metavox.export("pain.txt", output="pain.csv"))
    with warnings.catch_warnings(action="ignore"):
        sources = [convert_sleuth_to_dataset("pain.txt"), convert_sleuth_to_studyset("pain.txt")]
    for source in [table, table.set_index("study"), table.convert_dtypes(), Path("pain.txt"), *sources]:
        np.testing.assert_array_equal(stat(metavox.ale(source, **QUICK)), stat(expected))
    arrays = [own[["x", "y", "z"]].to_numpy() for _, own in table.groupby("study")]
    from_arrays = metavox.ale(arrays, space="mni", fwhm=10, **QUICK)
    np.testing.assert_array_equal(stat(from_arrays), stat(metavox.ale("pain.txt", fwhm=10, **QUICK)))
    assert metavox.check(table)["foci"] == 267

    sources[0].annotations["heat"] = [0.5] * 12 + [0] * 9
    assert metavox.check(sources[0], select="heat > 0.1")["experiments"] == 12


def test_masks_may_be_images_or_maskers():
    from nilearn.maskers import NiftiMasker

    whole = metavox.ale("pain.txt", **QUICK).maps["p"]
    right = np.zeros(whole.shape, np.uint8)
    right[50:70, 50:70, 30:50] = 1
    mask = nibabel.Nifti1Image(right, whole.affine)
    mask.to_filename("mask.nii.gz")
    expected = stat(metavox.ale("pain.txt", mask="mask.nii.gz", **QUICK))
    assert expected.max() > 0.03
    for own in [mask, nibabel.load("mask.nii.gz"), NiftiMasker(mask).fit(), nibabel.MGHImage(right, whole.affine)]:
        np.testing.assert_array_equal(stat(metavox.ale("pain.txt", mask=own, **QUICK)), expected)


def test_a_matrix_is_read_where_it_lies():
    matrix = np.random.default_rng(1).normal(size=(3000, 4)) @ np.random.default_rng(2).normal(size=(4, 300))
    expected = np.linalg.svd(matrix, compute_uv=False)[:3]
    forms = [matrix, matrix.T, np.float32(matrix), matrix[::-1], matrix.astype(">f8"), pd.DataFrame(matrix)]
    for index, own in enumerate(forms):
        tracemalloc.start()
        result = metavox.factor("svd", own, components=3, no_report=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        np.testing.assert_allclose(result.record["singular_values"], expected, rtol=1e-4)
        assert index > 2 or peak < matrix.nbytes / 10
    matrix[5, 7] = np.nan
    with pytest.raises(metavox.InputError, match=r"\[5, 7\]"):
        metavox.factor("svd", matrix, components=3)


def test_errors_and_notes_have_the_command_lines_words(command):
    Path("bad.txt").write_text("// Reference=MNI\n// a\n// Subjects=9\n1 2\n")
    for words, call in [
        ("ale bad.txt", lambda: metavox.ale("bad.txt")),
        ("ale missing.txt", lambda: metavox.ale("missing.txt")),
        ("ale pain.txt --alpha 7", lambda: metavox.ale("pain.txt", alpha=7)),
    ]:
        with pytest.raises(ValueError, match=r".") as caught:
            call()
        assert f"metavox: {caught.value}\n" == command(f"{words} -o out", check=False).stderr
    with pytest.raises(metavox.InputError, match=r"^inputs-1\.tsv:3: y is empty"):
        metavox.ale(pd.DataFrame({"study": "a", "x": [1, 2], "y": [3, None], "z": 4}), space="mni", subjects=9)
    with pytest.raises(TypeError, match="voxelsize"):
        metavox.ale("pain.txt", voxelsize=1)
    with pytest.raises(metavox.InputError, match="True or False"):
        metavox.ale("pain.txt", force="no")
    with pytest.warns(metavox.Note, match="26 foci outside the mask") as notes:
        metavox.ale("pain.txt", **QUICK)
    assert notes[0].filename == __file__
    assert "the input is sound" in metavox.ale("pain.txt", dry_run=True, **QUICK)


def test_several_threads_may_run_at_once():
    def null(seed):
        return metavox.ale("pain.txt", seed=seed, permutations=50).arrays["null/max_size"]

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(null, [1, 2, 3])), [null(seed) for seed in [1, 2, 3]])


def test_a_terminal_shows_progress_and_an_interrupt_leaves_a_checkpoint():
    code = """import metavox
try:
    metavox.ale("pain.txt", permutations=3_000_000, threads=1, output="out")
except KeyboardInterrupt:
    print(metavox.check("pain.txt")["foci"])"""
    ours, theirs = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=theirs, text=True) as child:
        os.close(theirs)
        # Python's own thread writes the bar, so the run does not hold the interpreter's lock.
        shown = b""
        while b" left" not in shown:
            shown += os.read(ours, 1000)
        child.send_signal(signal.SIGINT)
        assert child.communicate()[0] == "267\n"
    os.close(ours)
    assert sorted(path.name for path in Path().iterdir()) == ["out.checkpoint", "pain.txt"]


def test_a_notebook_shows_a_result():
    import nbformat
    from nbclient import NotebookClient

    cells = ["import metavox", "metavox.ale('pain.txt', permutations=30000, threads=1)", "metavox.plot('pain.txt')"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook).execute()
    outputs = notebook.cells[1].outputs
    assert outputs[0].output_type == "display_data"  # The bar.
    for part in ["ALE of 21 experiments", "data:image/svg+xml", "Right Insular Cortex"]:
        assert part in outputs[-1].data["text/html"]
    assert "data:image/svg+xml" in notebook.cells[2].outputs[-1].data["text/html"]


def test_importing_loads_nothing_heavy(python):
    code = "import sys, metavox; metavox.check('pain.txt'); print({'numpy', 'pandas', 'nibabel'} & set(sys.modules))"
    assert python(code) == "set()\n"


USES = {
    "metavox": "metavox.factor('svd', 'm.h5:/m', components=1).arrays['components/strength']",
    "h5py": "h5py.File('m.h5')['m'][:].sum()",
    "numpy": "numpy.linalg.svd(numpy.eye(3))",
    "torch": "torch.linalg.svd(torch.eye(3))",
}


@pytest.mark.parametrize("others", [("h5py", "numpy"), ("h5py", "torch")])
def test_it_shares_a_process_in_any_order(python, others):
    if not all(map(find_spec, others)):
        pytest.skip("PyTorch is not installed")
    with h5py.File("m.h5", "w") as file:
        file["m"] = np.eye(3) + 1
    for order in permutations(["metavox", *others]):
        code = [f"import {name}; {USES[name]}" for name in order] + [USES[name] for name in order]
        assert float(python("\n".join([*code, f"print({USES['metavox']}[0])"]))) == pytest.approx(4)


def test_the_stubs_catch_mistakes():
    Path("use.py").write_text(
        "import metavox\n"
        "result: metavox.Result = metavox.factor('nmf', 'foci.txt', components=3, unit_rows=True)\n"
        "metavox.ale('foci.txt', correction='sise')\n"
        "metavox.ale('foci.txt', permutations='many')\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py"]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"use.py:(\d): error", report) == ["3", "4"]
