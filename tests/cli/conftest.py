import sys

import pytest

from abot_cli.main import main


@pytest.fixture
def abot(monkeypatch, capsys):
    """Runs the command line in this process, and gives its exit status, output and errors."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["abot", *map(str, args)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run
