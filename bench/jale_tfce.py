"""Prints the seconds of one of JALE's permutations with TFCE. JALE needs an environment of its own.

Usage: jale_tfce.py METAVOX SLEUTH_FILE
"""

import re
import sys
from pathlib import Path

from timing import seconds_each

# isort: split
import numpy as np
import pandas as pd
from jale.core.utils import compute
from jale.core.utils.kernel import create_kernel_array

blocks = re.split(r"Subjects\s*=\s*", Path(sys.argv[2]).read_text())[1:]
kernels = create_kernel_array(pd.DataFrame({"Subjects": [int(block.split()[0]) for block in blocks]}))
counts = np.array([len(re.findall(r"^-?[\d.]+[ \t]+-?[\d.]+[ \t]+-?[\d.]+", block, re.MULTILINE)) for block in blocks])

# As in JALE's main effect, the voxels' null is computed once.
step = 1e-4
top = 1 - np.prod([1 - kernel.max() for kernel in kernels]) + 10 * step
histograms = compute.compute_hx(compute.compute_null_ale(counts, kernels)[0], np.arange(step / 2, top, step))
tail = compute.compute_hx_conv(histograms, np.arange(0, top, step), int(1 / step))
print(seconds_each(lambda n: [compute.compute_monte_carlo_null(counts, kernels, hx_conv=tail) for _ in range(n)], 4))
