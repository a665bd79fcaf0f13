"""Lets `python -m abot_cli` stand for `abot`."""

from abot_cli.main import main

if __name__ == "__main__":
    main()
