"""The command that reruns a bag."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from abot_cli.converting import Actions
from abot_cli.learning import Mode
from abot_cli.output import AsJson, progress_bar, show
from abot_core.errors import AbotError

if TYPE_CHECKING:
    from abot_policy.replay.replay import Replay

_AS_CONVERT = "As in abot convert."


def replay(
    bag: Annotated[Path, Argument(help="A bag folder, or an .mcap or .db3 file.")],
    checkpoint: Annotated[
        list[str],
        Option(help="A folder, a shipped name or ws://HOST:PORT. Give it twice to compare two."),
    ],
    out: Annotated[Path, Option(help="Where the HTML report goes.")] = Path("runs/replay.html"),
    robot: Annotated[
        str, Option(help="A robot file. By default, the shipped one that the checkpoint names.")
    ] = "",
    mode: Annotated[Mode | None, Option(help="By default as recorded, or else dream.")] = None,
    focus: Annotated[
        tuple[float, float] | None,
        Option(metavar="FROM TO", help="Keep pictures only between these seconds of the report."),
    ] = None,
    realtime: Annotated[
        bool, Option("--realtime", help="Run at the recording's speed, and publish for RViz.")
    ] = False,
    instruction: Annotated[str, Option(help="The instruction of every episode.")] = "",
    instruction_topic: Annotated[str, Option(help=_AS_CONVERT)] = "",
    episode_topic: Annotated[str, Option(help=_AS_CONVERT)] = "",
    whole_bags: Annotated[bool, Option("--whole-bags", help=_AS_CONVERT)] = False,
    actions: Annotated[Actions, Option(help=_AS_CONVERT)] = Actions.COMMANDS,
    max_gap: Annotated[float, Option(help=_AS_CONVERT)] = 0.5,
    as_json: AsJson = False,
) -> None:
    """Rerun a bag through a policy, and write a report. No robot is moved."""
    from abot_core.bags.marks import Marking
    from abot_core.bags.options import Conversion
    from abot_policy.replay.opening import open_replay
    from abot_policy.replay.replay import EVERYTHING
    from abot_policy.replay.report import require_writable, write_report
    from abot_policy.replay.summary import summarise

    if focus and not focus[0] < focus[1]:
        raise AbotError("--focus takes a time in seconds, and then a later one.")
    require_writable(out)
    marking = Marking(episode_topic, whole_bags, instruction, instruction_topic)
    conversion = Conversion(marking, actions.value, max_gap)
    chosen: Any = mode and mode.value
    with (
        open_replay(bag, checkpoint, robot, chosen, conversion, focus or EVERYTHING) as running,
        progress_bar("Replaying", running.recording.steps) as progress,
    ):
        for done, _ in enumerate(_in_time(running, robot) if realtime else running.run(), 1):
            progress(done)
    summary = summarise(running)
    write_report(running, summary, bag.resolve().name, out)
    if as_json:
        show({"report": str(out), **summary}, as_json)
    else:
        print(*_lines(summary), f"The report is {out}", sep="\n")


def _in_time(running: "Replay", robot: str) -> Iterator[object]:
    from abot_cli.interfaces import provide_interfaces
    from abot_cli.network import join_user_network
    from abot_core.graph import rviz_configuration
    from abot_policy.replay.opening import find_robot
    from abot_policy.replay.viewer import rviz_arguments

    described = find_robot(robot, running.embodiment)
    provide_interfaces()
    join_user_network()
    from abot_policy.replay.screen import Screen
    from abot_policy.task_client import Client

    command = ["rviz2", *rviz_arguments(rviz_configuration(robot or described.name))]
    print(f"To watch, run: {shlex.join(command)}", file=sys.stderr)
    with closing(Client()) as client:
        yield from Screen(client.node, described).play(running)


def _lines(summary: Mapping[str, Any]) -> Iterator[str]:
    yield f"Episodes: {summary['episodes']}. Steps: {summary['steps']}."
    recorded = summary["recorded_chunks"]
    for result in summary["checkpoints"]:
        yield f"{result['checkpoint']}: {result['chunks']} chunks"
        if recorded:
            yield f"  bit for bit as recorded: {result['identical_chunks']} of {recorded}"
        for name, found in result["action_error"].items():
            yield f"  {name}: error {found['error']:.3g}, holding still {found['hold_still']:.3g}"
        for name, found in result["dream_error"].items():
            yield f"  {name} dream: error {found['error']:.3g}, unchanged {found['unchanged']:.3g}"
    if recorded:
        yield "Stops: {stop}. Limited spans: {limit}. Late chunks: {late}.".format_map(
            summary["interventions"]
        )
    stops = (f"Stop at {stop['time']:.1f} s by {stop['reason']}" for stop in summary["stops"])
    for text in (*stops, *summary["notes"]):  # No control code from a bag reaches the terminal.
        yield "".join(letter if letter.isprintable() else " " for letter in text)
