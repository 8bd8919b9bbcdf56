"""Writes the package's __init__.pyi from the registry. Its arguments are the folder of the module, and that file."""

import inspect
import sys
from pathlib import Path

import metavox

HEAD = """\
# Written from metavox's registry of commands.
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from metavox._errors import Error as Error
from metavox._errors import InputError as InputError
from metavox._errors import Note as Note
from metavox._results import Figure as Figure
from metavox._results import Result as Result

# A path, a result, a pandas table, a NumPy array, a nibabel image, NiMARE's studyset or dataset, or a list of them.
_Input: TypeAlias = object

__version__: str
"""
TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "str",
    "numbers": "ArrayLike",
    "texts": "str | Sequence[str]",
}


def main() -> None:
    metavox.__path__.append(sys.argv[1])
    from metavox import _functions, _native

    text = HEAD
    for command in _native.commands():
        options = {_functions.python_name(option.name): option for option in command.options}
        parameters = []
        for name, parameter in _functions.signature_of(command).parameters.items():
            option = options[name]
            choices = [*option.choices, *(int(choice) for choice in option.choices if choice.isdigit())]
            kind = f"Literal{choices}" if choices else TYPES.get(option.kind, "_Input")
            kind = "str | PathLike[str]" if name == "output" else kind
            parameters.append(
                parameter.replace(annotation=Bare(kind + (" | None" if parameter.default is None else "")))
            )
        signature = inspect.Signature(parameters, return_annotation=Bare(_functions.returned_by(command)))
        text += f"\ndef {_functions.python_name(command.name)}{signature}:\n    {_functions.help_of(command)!r}\n"
    Path(sys.argv[2]).write_text(text, encoding="utf-8")


class Bare(str):
    def __repr__(self) -> str:
        return str(self)


if __name__ == "__main__":
    main()
