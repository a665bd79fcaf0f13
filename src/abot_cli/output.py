"""Results go to standard output, and progress to standard error."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one line of JSON.")]


def show(result: Mapping[str, Any], as_json: bool) -> None:
    """Print `result` as one JSON object, or as indented plain text."""
    print(json.dumps(result) if as_json else "\n".join(_lines(result)))


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    for key, value in result.items():
        if isinstance(value, Mapping):
            yield f"{key}:"
            yield from (f"  {line}" for line in _lines(value))
        elif isinstance(value, list):
            yield f"{key}:"
            yield from (f"  {item}" for item in value)
        else:
            yield f"{key}: {_rounded(value) if isinstance(value, float) else value}"


def _rounded(value: float) -> float:
    return round(value, 4) or float(f"{value:.2g}")


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar, and give a function that takes the number of items finished so far."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    task = bar.add_task(label, total=total)

    def update(done: int) -> None:
        bar.start()  # Not before the first item, so that bad input gets its one line alone.
        bar.update(task, completed=done)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
