"""The `ratchet` command."""

import sys


def main() -> None:
    # The hook runs on every tool call, and importing the command line would take longer than all of its work.
    if sys.argv[1:] == ["guard"]:
        from ratchet import guard

        sys.exit(guard.main())
    from ratchet.cli import start

    start()


if __name__ == "__main__":
    main()
