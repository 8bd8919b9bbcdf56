"""Turns Python's values into what a command takes. The same readers then check them as check files."""

import functools
import json
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metavox import _native
from metavox._errors import InputError
from metavox._nimare import document_of

# The commands that read a matrix where it lies, and those for which an array is a table of numbers and not foci.
READ_ARRAYS = {"factor", "loadings", "project", "related"}
READ_TABLES = {"learn", "parcellate"}


def is_a(value: object, module: str, name: str) -> bool:
    """Whether it is an instance, without importing a module that its maker did not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        yield value
    else:
        for item in value:
            yield from flattened(item)


def column_of(series: Any) -> Any:
    # Doubles would round long ids.
    if series.dtype.kind == "f" or (series.dtype.kind in "iu" and not (series.abs() > 2**53).any()):
        return series.to_numpy("float64", na_value=float("nan")).copy(order="C")
    return series.astype(object).where(series.notna(), "").map(str).tolist()


def remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove what its parent still uses.
        shutil.rmtree(folder, ignore_errors=True)


class Staging:
    """Holds the inputs of one call that are not files, and its result if that has no folder of the user's."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.arrays: dict[str, Any] = {}
        self.count = 0

    @functools.cached_property
    def folder(self) -> Path:
        path = tempfile.mkdtemp(prefix="metavox-")
        weakref.finalize(self, remove, path, os.getpid())
        return Path(path)

    def without_folder(self, text: str) -> str:
        return text.replace(f"{self.folder}/", "") if "folder" in vars(self) else text

    @staticmethod
    def is_on(option: _native.Option, value: object) -> bool:
        if value not in (True, False):
            raise InputError(f"--{option.name} is True or False, not {value!r}")
        return bool(value)

    def words_for(self, option: _native.Option, value: Any) -> list[bytes]:
        if option.kind == "flag":
            return []
        if option.kind in ("path", "paths", "inputs"):
            return [os.fsencode(path) for path in self.paths_for(option.name, value)]
        return [os.fsencode(item if isinstance(item, bytes) else str(item)) for item in flattened(value)]

    def paths_for(self, name: str, value: Any) -> Iterator[str | Path]:
        if isinstance(value, str | bytes | os.PathLike):
            typed = os.fsdecode(value)
            if "\0" in typed:
                raise InputError(f"--{name}: a path cannot hold a null character")
            yield os.path.expanduser(typed)  # noqa: PTH111 - Path would turn "" into "."
        elif isinstance(value, list | tuple):
            if len(value) > 1 and all(is_a(item, "numpy", "ndarray") and item.shape[1:] == (3,) for item in value):
                yield self.foci_file(name, value)
            else:
                for item in value:
                    yield from self.paths_for(name, item)
        elif is_a(value, "nibabel.spatialimages", "SpatialImage") or is_a(value, "nibabel.gifti", "GiftiImage"):
            yield self.image_file(name, value)
        elif hasattr(value, "mask_img_"):
            yield from self.paths_for(name, value.mask_img_)
        elif is_a(value, "pandas", "DataFrame"):
            yield self.table_file(name, value)
        elif is_a(value, "numpy", "ndarray"):
            yield self.array_input(name, value)
        elif (document := document_of(value)) is not None:
            path = self.new_file(name, ".json")
            path.write_text(json.dumps(document, default=lambda item: getattr(item, "tolist", item.__str__)()))
            yield path
        else:
            raise TypeError(
                f"{name} takes paths, results, pandas tables, NumPy arrays, nibabel images and NiMARE's studysets and "
                f"datasets, not {type(value).__name__}"
            )

    def new_file(self, name: str, ending: str) -> Path:
        self.count += 1
        return self.folder / f"{name}-{self.count}{ending}"

    def image_file(self, name: str, image: Any) -> Path:
        import nibabel

        is_surface = isinstance(image, nibabel.GiftiImage)
        path = self.new_file(name, ".gii" if is_surface else ".nii")
        if not is_surface:
            if image.affine is None:
                raise InputError(f"--{name}: the image has no affine, so its place in the brain is unknown")
            # A new image, since saving changes one. Its own type would round values that were computed since loading.
            values = image.dataobj[...]
            values = values.astype("uint8") if values.dtype.kind == "b" else values
            header = image.header if isinstance(image, nibabel.Nifti1Pair) else None
            image = nibabel.Nifti2Image(values, image.affine, dtype=values.dtype)
            if header is not None:
                image.header["intent_code"] = header["intent_code"]
                image.header["xyzt_units"] = header["xyzt_units"]
                image.header["sform_code"] = header["sform_code"] or header["qform_code"] or image.header["sform_code"]
        image.to_filename(path)
        return path

    def table_file(self, name: str, table: Any) -> str | Path:
        is_numeric = all(dtype.kind in "fiub" for dtype in table.dtypes)
        has_foci = {"x", "y", "z"} <= {str(column).lower() for column in table.columns}
        if self.command in READ_ARRAYS - {"project"} and name == "inputs" and is_numeric and not has_foci:
            return self.array_input(name, table.to_numpy())
        if any(level is not None and level not in table.columns for level in table.index.names):
            table = table.reset_index()
        if table.shape[1] == 0:
            raise InputError(f"--{name}: the table has no columns")
        path = self.new_file(name, ".tsv")
        _native.write_table(path, [(str(title), column_of(series)) for title, series in table.items()])
        return path

    def array_input(self, name: str, array: Any) -> str | Path:
        import numpy

        if array.dtype.kind not in "fiub":
            raise InputError(f"--{name}: the array must hold real numbers, not {array.dtype}")
        array = numpy.ma.filled(array.astype(float), numpy.nan) if numpy.ma.isMaskedArray(array) else array
        if array.ndim > 2:
            path = self.new_file(name, ".npy")
            numpy.save(path, array)
            return path
        if self.command in READ_TABLES:
            columns = array.reshape(len(array), -1).T
            path = self.new_file(name, ".tsv")
            _native.write_table(path, [(f"c{i + 1}", numpy.array(own, float)) for i, own in enumerate(columns)])
            return path
        if self.command not in READ_ARRAYS or array.ndim < 2:
            return self.foci_file(name, [array])
        if array.dtype not in (numpy.dtype("float32"), numpy.dtype("float64")) or not array.flags.forc:
            array = numpy.ascontiguousarray(array, numpy.float32)
        key = f"{name}-array-{len(self.arrays) + 1}"
        self.arrays[key] = array
        return key

    def foci_file(self, name: str, experiments: Any) -> Path:
        import numpy

        if any(foci.shape[1:] != (3,) for foci in experiments):
            raise InputError(f"--{name}: an array of foci has a row for each, with x, y and z")
        numbers = numpy.repeat(numpy.arange(1.0, len(experiments) + 1), [len(foci) for foci in experiments])
        axes = numpy.concatenate(experiments).T.astype(float, order="C")
        path = self.new_file(name, ".tsv")
        _native.write_table(path, [("study", numbers), *zip("xyz", axes, strict=True)])
        return path
