"""Makes a function of each command of the registry."""

import functools
import inspect
import json
import keyword
from collections.abc import Callable
from pathlib import Path
from typing import Any

from metavox import _native
from metavox._inputs import Staging
from metavox._results import Figure, Result
from metavox._running import run_command

Parameter = inspect.Parameter


def python_name(name: str) -> str:
    name = name.replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def returned_by(command: _native.Command) -> str:
    """The name of the type that its function gives."""
    names = {option.name for option in command.options}
    if "no-report" in names:
        return "Result"
    return {"check": "dict[str, Any]", "plot": "Figure"}.get(command.name, "Path" if "output" in names else "str")


def default_of(option: _native.Option) -> object:
    if option.kind == "flag":
        return option.name == "json"
    readers: dict[str, Callable[[str], object]] = {
        "integer": int,
        "number": float,
        "numbers": lambda text: tuple(map(float, text.split())),
    }
    return readers.get(option.kind, str)(option.default) if option.default else None


def signature_of(command: _native.Command) -> inspect.Signature:
    parameters = []
    for option in command.options:
        name = python_name(option.name)
        may_be_temporary = option.name == "output" and returned_by(command) in ("Result", "Figure")
        if option.kind == "inputs":
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL))
        elif option.leads:
            parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD))
        else:
            default = Parameter.empty if option.required and not may_be_temporary else default_of(option)
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
    return inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))


def help_of(command: _native.Command) -> str:
    lines = [f"{command.summary}.", "", "Parameters", "----------"] if command.options else [f"{command.summary}."]
    for option in command.options:
        choices = f" : {{{', '.join(option.choices)}}}" if option.choices else ""
        lines += [python_name(option.name) + choices, f"    {option.help}."]
    return "\n".join(lines)


def call(command: _native.Command, given: dict[str, Any]) -> object:
    returned = returned_by(command)
    if returned == "Figure" and given.get("output") is None:
        return Figure(lambda **more: call(command, given | more))
    if returned == "dict[str, Any]":
        given = {"json": True} | given
    staging = Staging(command.name)
    is_temporary = returned == "Result" and given.get("output") is None
    if is_temporary:
        given = given | {"output": staging.folder / "result"}
    words = {}
    for option in command.options:
        value = given.get(python_name(option.name))
        if value is not None and (option.kind != "flag" or staging.is_on(option, value)):
            words[option.name] = staging.words_for(option, value)
    printed = run_command(command.name, words, staging, warns=returned != "dict[str, Any]")
    if returned == "str" or "dry-run" in words or "shard" in words:
        return printed
    if returned == "dict[str, Any]":
        return json.loads(printed) if "json" in words else printed
    output = Path(given["output"]).expanduser()
    if returned == "Figure":
        return Figure(lambda **more: call(command, given | more), output)
    if returned == "Path":
        return output
    return Result(output, printed.rpartition("Wrote ")[0], staging if is_temporary else None)


def function_for(command: _native.Command) -> Callable[..., Any]:
    name = python_name(command.name)
    signature = signature_of(command)

    def function(*inputs: object, **options: object) -> object:
        if "inputs" in options and "inputs" in signature.parameters:
            inputs = (*inputs, options.pop("inputs"))
        try:
            given = signature.bind(*inputs, **options).arguments
        except TypeError as error:
            raise TypeError(f"metavox.{name}(): {error}") from None
        return call(command, dict(given))

    function.__name__ = function.__qualname__ = name
    function.__module__ = "metavox"
    function.__doc__ = help_of(command)
    function.__dict__["__signature__"] = signature
    return function


@functools.cache
def members() -> dict[str, Any]:
    functions = {python_name(command.name): function_for(command) for command in _native.commands()}
    return {"Figure": Figure, "Result": Result, "__version__": _native.version(), **functions}
