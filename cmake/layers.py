"""Checks that includes point one way, from folder to folder and from each layer to those below it."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["kernels", "host", "io", "cli", "python"]

uses: dict[str, set[str]] = {}
for height, layer in enumerate(LAYERS):
    for source in (ROOT / layer).rglob("*.[ch][pu]*"):
        folder = "/".join(source.parent.relative_to(ROOT).parts[:2])
        for used in re.findall(r'^#include "(\w+(?:/\w+)?)/', source.read_text(), re.MULTILINE):
            if LAYERS.index(used.partition("/")[0]) > height:
                sys.exit(f"{source} includes from {used}, which lies above it")
            # A layer's own files serve its folders, and may also assemble them.
            if used != folder and "/" in used and "/" in folder:
                uses.setdefault(folder, set()).add(used)

try:
    graphlib.TopologicalSorter(uses).prepare()
except graphlib.CycleError as error:
    sys.exit("these folders include each other: " + ", ".join(error.args[1]))
