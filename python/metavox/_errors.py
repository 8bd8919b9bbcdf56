class Error(RuntimeError):
    """A run failed, for the reason that the command line would give."""


class InputError(Error, ValueError):
    """The fault lies in the input or the options."""


class Note(UserWarning):
    """Something about the input or the result that its user should know."""
