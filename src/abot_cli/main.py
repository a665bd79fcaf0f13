"""The `abot` command. Each subcommand imports what it needs when it runs, so help is instant."""

import io
import sys
from typing import NoReturn

import typer

from abot_cli import (
    benchmarking,
    converting,
    evaluating,
    importing,
    inspection,
    learning,
    recording,
    replaying,
    ros_commands,
    serving,
)
from abot_cli.doctor import doctor
from abot_core.errors import AbotError

_EXTRAS = {
    "diffusers": "released",
    "ftfy": "released",
    "mujoco": "sim",
    "rclpy": "ros",
    "safetensors": "model",
    "torch": "model",
    "transformers": "model",
}
"""The extra that installs each optional package."""

app = typer.Typer(
    help="Train world-action policies, and run them on ROS 2 robots.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ros_commands.demo)
app.command()(ros_commands.up)
app.command()(ros_commands.run)
app.command()(ros_commands.home)
app.command()(ros_commands.reset)
app.command()(recording.record)
app.command()(learning.collect)
app.command()(converting.convert)
app.command()(learning.train)
app.command("eval")(evaluating.evaluate)
app.command()(replaying.replay)
app.command()(serving.serve)
app.command("import")(importing.import_weights)
app.command()(benchmarking.bench)
app.command()(inspection.inspect)
app.command()(doctor)


def main() -> None:
    """Run the command line. Faults that the user can fix get one line, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="abot")
    except (AbotError, OSError) as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        extra = _EXTRAS[error.name]
        _fail(f"{error.name} is not installed. In abot's folder, run: pip install '.[{extra}]'")


def _fail(message: str) -> NoReturn:
    print("abot:", *message.splitlines(), file=sys.stderr)
    sys.exit(1)
