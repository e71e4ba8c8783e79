"""The `archdiff` command."""

import os
import signal
import sys

from archdiff._binary import find_binary
from archdiff._errors import Error


def main() -> None:
    # Python ignores these, and the binary would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        binary = find_binary()
    except Error as error:
        print(f"archdiff: error: {error}", file=sys.stderr)
        sys.exit(2)
    os.execv(binary, [str(binary), *sys.argv[1:]])


if __name__ == "__main__":
    main()
