"""The entry point, apart from the command line so that Ctrl-C is quiet while that is still being imported."""


def main() -> None:
    try:
        from skillpm.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
