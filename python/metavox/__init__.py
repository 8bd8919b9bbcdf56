"""Coordinate-based meta-analysis of brain imaging. Each command of `metavox` is a function here."""

from metavox._errors import Error, InputError, Note

__all__ = ["Error", "InputError", "Note"]


# Everything else loads when it is first used, so that importing costs next to nothing.
def __getattr__(name: str) -> object:
    if name.startswith("_") and name != "__version__":
        raise AttributeError(name)
    from metavox._functions import members

    globals().update(members())
    if name not in globals():
        raise AttributeError(f"module 'metavox' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    __getattr__("Result")
    return sorted(globals())
