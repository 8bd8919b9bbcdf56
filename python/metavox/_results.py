"""What the functions give back. nibabel, pandas and NumPy are imported when a part is first read."""

import base64
import csv
import functools
import html
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from metavox import _native
from metavox._errors import InputError

if TYPE_CHECKING:
    from nibabel import Nifti1Image
    from numpy.typing import NDArray
    from pandas import DataFrame

T = TypeVar("T")


class Parts(Mapping[str, T], Generic[T]):
    """Each part is read once, when it is first asked for."""

    def __init__(self, names: Iterable[str], read: Callable[[str], T]) -> None:
        self._names = list(names)
        self._read = functools.cache(read)

    def __getitem__(self, name: str) -> T:
        if name not in self._names:
            raise KeyError(f"{name!r} is not among {self._names}")
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(self._names)

    def _ipython_key_completions_(self) -> list[str]:
        return self._names


class Files:
    """Reads a result's folder, and keeps it alive if it is temporary."""

    def __init__(self, folder: Path, owner: object) -> None:
        self.folder = folder
        self.owner = owner

    @functools.cached_property
    def datasets(self) -> list[str]:
        return _native.datasets_in(self.folder / "result.h5")

    def image(self, name: str) -> "Nifti1Image":
        import nibabel
        import numpy

        path = self.folder / f"{name}.nii.gz"
        stored: Any = nibabel.load(path)
        values = numpy.empty(stored.shape, stored.get_data_dtype(), order="F")
        _native.unpack(path, stored.dataobj.offset, values.reshape(-1, order="F").view(numpy.uint8))
        return nibabel.Nifti1Image(values, stored.affine, stored.header)

    def rows(self, name: str, first: int = 0, most: int = sys.maxsize) -> "NDArray[Any]":
        import numpy

        if f"{name}/offsets" in self.datasets:
            data, ends = self.rows(f"{name}/bytes").tobytes(), self.rows(f"{name}/offsets", first, most + 1).tolist()
            return numpy.array([data[a:b].decode(errors="replace") for a, b in itertools.pairwise(ends)], object)
        values, kind, shape = _native.read_dataset(self.folder / "result.h5", name, first, most)
        return values.view(kind).reshape(shape)

    def table(self, name: str) -> "DataFrame":
        import pandas

        # The file gives the columns' order. result.h5 has all their digits, and text that no spreadsheet is kept from.
        with (self.folder / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
            titles = next(csv.reader(file, delimiter="\t"))
        return pandas.DataFrame({title: self.rows(f"{name}/{title}") for title in titles}, copy=False)


class Result:
    """A result folder. Without `output`, a function's result lies in a temporary one until it is saved."""

    def __init__(self, folder: str | os.PathLike[str], summary: str = "", owner: object = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.summary = summary
        if not (self.folder / "run.json").exists():
            raise InputError(f"{folder}: is not a finished result of metavox, which has a run.json")
        self.record: dict[str, Any] = json.loads((self.folder / "run.json").read_bytes())
        self._files = Files(self.folder, owner)
        self.maps: Mapping[str, Nifti1Image] = Parts(self._named(".nii.gz"), self._files.image)
        self.tables: Mapping[str, DataFrame] = Parts(self._named(".tsv"), self._files.table)

    def _named(self, ending: str) -> list[str]:
        return [name.removesuffix(ending) for name in self.record["files"] if name.endswith(ending)]

    @functools.cached_property
    def arrays(self) -> Mapping[str, "NDArray[Any]"]:
        """The datasets of result.h5, such as "null/max_size"."""
        names = [name.removesuffix("/bytes") for name in self._files.datasets if not name.endswith("/offsets")]
        return Parts(names, self._files.rows)

    def row(self, name: str, index: int) -> "NDArray[Any]":
        """One row of an array that is too large to read whole."""
        if index < 0 or len(rows := self._files.rows(name, index, 1)) == 0:
            raise IndexError(f"{name} has no row {index}")
        row: NDArray[Any] = rows[0]
        return row

    @property
    def notes(self) -> list[str]:
        return list(self.record["notes"])

    @property
    def methods(self) -> str:
        """The paragraph for a paper, with its references."""
        return (self.folder / "methods.txt").read_text("utf-8") if "methods.txt" in self.record["files"] else ""

    def figure(self, name: str | None = None) -> "Figure":
        """One of the report's figures; by default the main one."""
        from metavox._functions import members

        figure: Figure = members()["plot"](self, figure=name)
        return figure

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Writes the folder that the command would have written."""
        target = Path(folder).expanduser()
        _native.copy_result(self.folder, target, force)
        return target

    def __fspath__(self) -> str:
        return str(self.folder)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._files.owner is not None:
            raise TypeError("this result is temporary; give its function an `output`, or use Result(result.save(DIR))")
        return Result, (self.folder, self.summary)

    def __repr__(self) -> str:
        return f"{self.summary}maps: {self.maps}\ntables: {self.tables}"

    def _repr_html_(self) -> str:
        first = next(iter(self.tables), None)
        table = self.tables[first].head(10).to_html(index=False, max_cols=20, border=0) if first else ""
        headline = self.summary.partition("\n")[0] or self.record["command"]
        parts = html.escape(f"maps: {self.maps}; tables: {self.tables}")
        return f"<p><b>{html.escape(headline)}</b></p>{self.figure()._repr_html_()}{table}<p><small>{parts}</small></p>"


class Figure:
    """What `plot` draws. It shows itself in a notebook."""

    def __init__(self, draw: Callable[..., object], path: Path | None = None) -> None:
        self._draw = draw
        self.path = path

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """In the format of the path's ending."""
        self._draw(output=path, force=force)
        return Path(path).expanduser()

    @functools.cached_property
    def svg(self) -> str:
        with tempfile.TemporaryDirectory(prefix="metavox-") as folder:
            return self.save(Path(folder) / "figure.svg").read_text("utf-8")

    def _repr_html_(self) -> str | None:
        if self.path is not None and self.path.suffix.lower() not in (".svg", ".png", ".pdf"):
            return None
        # As an image, since figures in one page would share their ids.
        source = base64.b64encode(self.svg.encode()).decode()
        return f'<img style="background: white; max-width: 100%" src="data:image/svg+xml;base64,{source}">'

    def __repr__(self) -> str:
        return f"Figure({str(self.path or '')!r})"
