"""Starts the command, as ``gpucluster`` or ``python -m gpucluster``."""

import os
import signal


def main() -> None:
    # Until the command sets its own handler there is nothing to tidy, and an import that is
    # interrupted would print a traceback.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    from . import cli

    cli.main()


if __name__ == "__main__":
    main()
