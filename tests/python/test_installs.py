"""Installs into clean environments, outside the checkout."""

import os
import subprocess
import venv
from pathlib import Path

import pytest

EXAMPLE = """import metavox
result = metavox.ale("example.txt", voxel_size=1, permutations=20)
result.figure().save("figure.png")
print(result.record["grid"]["mask_voxels"])"""


def run(*words, **environment):
    clean = {"PATH": "/usr/bin:/bin"} | environment
    return subprocess.run(words, env=clean, stdout=subprocess.PIPE, text=True, check=True).stdout


def install(source):
    venv.create("env", with_pip=True)
    run("env/bin/pip", "install", "--quiet", "--no-deps", source, **os.environ | {"CXX": os.environ.get("CXX", "c++")})
    Path("example.txt").write_text(run("env/bin/metavox", "example"))
    assert "6 clusters" in run("env/bin/metavox", "ale", "example.txt", "-o", "result")
    assert run("env/bin/python", "-W", "ignore", "-c", EXAMPLE) == "1827243\n"
    return next(Path("env").resolve().glob("lib/*/site-packages/metavox"))


def test_the_wheel_carries_its_libraries(root):
    package = install(next(root.glob("build/wheel/*.whl")))
    needed = [line.split() for line in run("ldd", package / "libmetavox.so").splitlines() if "=>" in line]
    foreign = {words[0].split(".")[0] for words in needed if not words[2].startswith(str(package.parent))}
    assert foreign <= {"libc", "libdl", "libm", "libgcc_s", "libstdc++", "libresolv", "libz"}
    assert next(package.parent.glob("metavox-*/licenses/bundled/libcsv3.txt"))

    if not (root / "build/libmetavox-cuda.so").exists():
        pytest.skip("there is no CUDA Toolkit")
    assert "not installed" not in run("env/bin/metavox", "devices")
    where = f"""import ctypes
find = ctypes.CDLL("{package}/libmetavox-cuda.so").metavox_cuda_library_file
find.restype = ctypes.c_char_p
print(find(0))"""
    assert run("env/bin/python", "-c", where).startswith("b'/")
    # Stand-ins, where NVIDIA's wheels put cuBLAS.
    for major, folder in [(13, "cu13"), (12, "cublas")]:
        stand_in = package.parent / f"nvidia/{folder}/lib/libcublas.so.{major}"
        stand_in.parent.mkdir(parents=True)
        Path("c.c").write_text("int cublasCreate_v2(void) { return 1; }")
        run("cc", "-shared", "c.c", "-o", stand_in)
    assert "/nvidia/" in run("env/bin/python", "-c", where)


def test_pip_builds_from_a_git_url(root):
    # The working tree's files, so that what is not committed yet, or came as an archive, is tested too.
    run("git", "init", "-q", "copy")
    git = ["git", "-C", root, "--git-dir", Path("copy/.git").resolve(), "--work-tree", root]
    run(*git, "add", ".")
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "copy")
    assert (install(f"git+{Path('copy').resolve().as_uri()}") / "__init__.pyi").exists()
