"""The `ratchet` command."""


def main() -> None:
    from ratchet.cli import start

    start()


if __name__ == "__main__":
    main()
