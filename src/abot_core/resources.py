"""Files that ship with the project: robot files, recipes and checkpoints."""

from pathlib import Path

from abot_core.errors import AbotError

_INSTALLED = Path(__file__).parent / "share"
ROOT = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).resolve().parents[2]
"""Holds `config/` and `checkpoints/`: the checkout, or their copy inside an installed package."""


def resolve(name: str | Path, folder: str, suffix: str, what: str) -> Path:
    """Return `name` if it is a path that exists, else the shipped `folder/<name><suffix>`.

    Where only a checkpoint will do, another kind of folder does not hide a shipped name. A training
    run does, so that the shipped weights never run in place of the user's own.
    """
    shipped = {p.name.removesuffix(suffix): p for p in (ROOT / folder).glob(f"*{suffix}")}
    path = Path(name).expanduser()
    if what == "checkpoint" and str(name) in shipped:
        own = (path / "config.json").exists() or (path / "checkpoint").exists()
        return path if own else shipped[str(name)]
    if path.is_file() if suffix else path.is_dir():
        return path
    if str(name) in shipped:
        return shipped[str(name)]
    names = ", ".join(sorted(shipped)) or "none"
    raise AbotError(f"No {what} at '{name}'. Shipped names: {names}.")
