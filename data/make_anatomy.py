"""Makes anatomy.nii.gz and outlines.txt from the MNI152NLin6Asym T1 image at 1 mm, whose path is the argument."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contourpy
import nibabel
import numpy as np
from matplotlib.path import Path as Polyline
from matplotlib.transforms import Affine2D
from scipy import ndimage

DATA = Path(__file__).parent
GREYS = 63  # Eyes see no more on paper, and the file is half the size.


def lines_at(plane: Any, level: float, shortest: int) -> Iterator[Any]:
    for line in contourpy.contour_generator(z=np.pad(plane, 1, constant_values=plane.min()).T).lines(level):
        if len(line) >= shortest:
            # Matplotlib drops the points that lie within a ninth of a unit of the line through their neighbours.
            fine = Polyline(line - 1).cleaned(Affine2D().scale(0.6), simplify=True)
            yield fine.vertices[:-1] / 0.6


def main() -> None:
    t1: Any = nibabel.as_closest_canonical(nibabel.load(sys.argv[1]))
    mask: Any = nibabel.as_closest_canonical(nibabel.load(DATA / "tpl-MNI152NLin6Asym_res-01_desc-brain_mask.nii.gz"))
    box = tuple(
        slice(own.start - 2, own.stop + 2) for own in ndimage.find_objects(np.pad(mask.dataobj, 4).astype(int))[0]
    )
    values, inside = np.pad(t1.get_fdata(), 4)[box], np.pad(mask.get_fdata(), 4)[box] > 0
    inside = ndimage.binary_fill_holes(ndimage.binary_closing(inside, iterations=2) | inside)  # The ventricles.
    inside = ndimage.gaussian_filter(inside * 1.0, 1.5) > 0.5
    origin = t1.affine[:3, 3] + [own.start - 4 for own in box]
    values /= np.percentile(values[inside], 99.9)
    greys = np.where(inside, np.clip(np.round(values * GREYS), 1, GREYS), 0).astype(np.uint8)
    image: Any = nibabel.Nifti1Image(greys, nibabel.affines.from_matvec(np.eye(3), origin))
    image.set_sform(image.affine, "mni")
    (DATA / "anatomy.nii.gz").write_bytes(gzip.compress(image.to_bytes(), mtime=0))

    tissue = ndimage.gaussian_filter(values * inside, 0.7)
    rows = []
    # Seen from the right, from behind and from above.
    for axis, step in enumerate([-1, 1, -1]):
        view = np.moveaxis(tissue, axis, 0)[::step]
        solid = (view > 0.45).any(0)
        first = (view > 0.45).argmax(0)
        beneath = np.minimum(first + np.arange(2, 7)[:, None, None], len(view) - 1)
        cortex = np.take_along_axis(view, beneath, 0).mean(0) * solid
        around = ndimage.gaussian_filter(cortex, 4) / np.maximum(ndimage.gaussian_filter(solid * 1.0, 4), 1e-6)
        depth = ndimage.gaussian_filter(first * solid * 1.0, 2.5) / np.maximum(
            ndimage.gaussian_filter(solid * 1.0, 2.5), 1e-6
        )
        valleys = (around - cortex + 0.012 * np.clip(first - depth, 0, 8)) * ndimage.binary_erosion(solid, iterations=3)
        outline = ndimage.gaussian_filter(inside.any(axis) * 1.0, 1.5)
        for kind, plane, level in [("sulcus", ndimage.gaussian_filter(valleys, 0.9), 0.028), ("edge", outline, 0.5)]:
            for line in lines_at(plane, level, 28):
                rows.append(f"{axis} {kind} " + " ".join(f"{mm:.1f}" for mm in (line + np.delete(origin, axis)).flat))
    (DATA / "outlines.txt").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
