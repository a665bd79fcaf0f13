"""The command that imports released weights."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from abot_cli.output import progress_bar


def import_weights(
    root: Annotated[str, Argument(help="A folder or a Hugging Face id.")],
    *,
    preset: Annotated[str, Option(help="robocasa or libero.")],
    stats: Annotated[str | None, Option(help="The LIBERO set that it was trained on.")] = None,
    settings: Annotated[str | None, Option(help="Overrides: a JSON object or file.")] = None,
    out: Annotated[Path, Option(help="A new or empty folder for the checkpoint.")],
) -> None:
    """Turn a released checkpoint, or Wan2.2 video weights, into one of ours."""
    from abot_wam.released.importer import import_checkpoint, read_settings

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no part is left behind.
    chosen = read_settings(preset, stats, settings)
    with progress_bar("Importing", 100) as progress:
        unused = import_checkpoint(
            root, preset, chosen, out, lambda done: progress(int(100 * done))
        )
    for name in unused:
        print(f"Not used: {name}")
    print(f"Wrote {out}")
