"""The `ratchet` command."""

import gc
import os
import sys
from contextlib import nullcontext


def main() -> None:
    # The hook runs on every tool call, and importing the command line would take longer than all of its work.
    if sys.argv[1:] == ["guard"]:
        from ratchet.agents import guard  # noqa: PLC0415 - only one of these two is needed

        sys.exit(guard.main())
    # Most objects come from imports and live to the end, so the garbage collector need not run so often.
    # It starts once the command has been imported.
    gc.set_threshold(200_000)
    gc.disable()
    # A thread that feeds polars needs the interpreter only for a moment, and by default waits 5 ms for each.
    sys.setswitchinterval(0.0005)
    # numpy's threads for linear algebra spin for a tenth of a second once it is imported, and nothing here needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ratchet.cli import process  # noqa: PLC0415 - only one of these two is needed

    # The demo leaves its workspace in the system's temporary folder, for the user to look at.
    temporary_files = nullcontext() if sys.argv[1:2] == ["demo"] else process.own_temporary_folder()
    try:
        with process.stopping_cleanly(), temporary_files:
            from ratchet.cli.app import start  # noqa: PLC0415 - Ctrl-C may come during this slow import

            start()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
