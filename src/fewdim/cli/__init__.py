"""The command line: parses, calls, prints. Each command imports what it needs only when it runs."""

import io
import logging
import sys

from .interrupt import exit_on_interrupt


def main() -> None:
    """The `fewdim` process."""
    exit_on_interrupt()
    logging.disable(logging.ERROR)  # Dask logs a traceback for each failure that we explain ourselves
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be outside the terminal's encoding

    from .app import app

    app(prog_name="fewdim", windows_expand_args=False)  # "M*" means variables, not files
