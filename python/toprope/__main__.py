"""The `toprope` console script, which hands over to the native command."""

import os
import signal
import sys

from . import _toolkit
from ._errors import SetupError
from ._status import SYSTEM_ERROR


def main() -> None:
    try:
        command = str(_toolkit.command())
    except SetupError as error:
        print(f"toprope: error: {error}", file=sys.stderr)
        sys.exit(SYSTEM_ERROR)
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("TOPROPE_PYTHON", sys.executable)  # for `toprope test`: this one has NumPy
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
