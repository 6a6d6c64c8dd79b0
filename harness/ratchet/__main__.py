"""The `ratchet` command."""

import gc
import sys


def main() -> None:
    # The hook runs on every tool call, and importing the command line would take longer than all of its work.
    if sys.argv[1:] == ["guard"]:
        from ratchet.agents import guard  # noqa: PLC0415 - only one of these two is needed

        sys.exit(guard.main())
    # Most objects come from imports and live to the end, so the garbage collector need not run so often.
    gc.set_threshold(200_000)
    try:
        from ratchet.cli.app import start  # noqa: PLC0415 - only one of these two is needed

        start()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
