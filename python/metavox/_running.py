"""Waits for a command, shows its progress, and stops it on an interrupt."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from metavox import _native
from metavox._errors import Error, Note
from metavox._inputs import Staging

ERASE = "\x1b[K"


class Progress:
    """A bar in a terminal or a notebook, and occasional lines in a log."""

    def __init__(self) -> None:
        self.ipython: Any = sys.modules.get("IPython")
        self.in_notebook = hasattr(self.ipython and self.ipython.get_ipython(), "kernel")
        self.draws_bar = self.in_notebook or (sys.stderr is not None and sys.stderr.isatty())
        self.shown: Any = None

    def show(self, text: str) -> None:
        if text and self.in_notebook:
            line = {"text/plain": text.rpartition("\r")[2].removesuffix(ERASE)}
            if self.shown is None:
                self.shown = self.ipython.display.display(line, raw=True, display_id=True)
            else:
                self.shown.update(line, raw=True)
        elif text and sys.stderr is not None:
            self.shown = True
            print(text, end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.draws_bar and self.shown is not None:
            self.show("\r" + ERASE)


def run_command(name: str, words: Mapping[str, Sequence[bytes]], staging: Staging, *, warns: bool) -> str:
    """Returns what the command printed."""
    progress = Progress()
    run = _native.Run(name, words, staging.arrays, progress.draws_bar)
    try:
        while not run.wait(0.1):
            progress.show(run.take_progress())
        printed = staging.without_folder(run.finish())
    except Error as error:
        raise type(error)(staging.without_folder(str(error))) from None
    finally:
        run.cancel()
        while not run.wait(0.1):
            pass
        progress.erase()
    for line in printed.splitlines():
        if warns and line.startswith("Note: "):
            warnings.warn(line.removeprefix("Note: "), Note, stacklevel=4)
    return printed
