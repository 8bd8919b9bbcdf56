"""The `metavox` command: Python makes way for the program itself."""

import os
import signal
import sys


def main() -> None:
    program = __file__.removesuffix("__main__.py") + "metavox"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
