"""The command that turns bags into a dataset."""

import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from abot_cli.output import AsJson, progress_bar, show
from abot_cli.ros_commands import Robot


class Actions(str, Enum):
    """Where actions come from."""

    COMMANDS = "commands"
    MIXED = "mixed"
    NEXT_STATE = "next-state"


def convert(
    bags: Annotated[list[Path], Argument(help="Bag folders, or .mcap or .db3 files.")],
    robot: Robot,
    out: Annotated[Path, Option(help="A new or empty folder for the dataset.")],
    instruction: Annotated[str, Option(help="The instruction of every episode.")] = "",
    instruction_topic: Annotated[str, Option(help="A String topic that has it instead.")] = "",
    episode_topic: Annotated[
        str,
        Option(
            help="A String or Bool topic: text or true starts an episode, and empty text or false "
            "ends it. By default abot/episode, and a bag without that is one episode."
        ),
    ] = "",
    whole_bags: Annotated[
        bool, Option("--whole-bags", help="Make each bag one episode, whatever is marked in it.")
    ] = False,
    actions: Annotated[
        Actions,
        Option(
            help="next-state is for demonstrations guided by hand. mixed uses it only for the "
            "parts that have no recorded commands."
        ),
    ] = Actions.COMMANDS,
    only: Annotated[
        list[str] | None,
        Option(help="Convert only this camera, group or gripper, or `base`. May be repeated."),
    ] = None,
    max_gap: Annotated[
        float,
        Option(help="Seconds, up to 5, that a sensor may be silent before the episode is cut."),
    ] = 0.5,
    lossy: Annotated[
        bool, Option("--lossy", help="Smaller and faster video, for large frames.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Turn bags into a LeRobot dataset."""
    from abot_core.bags import convert as conversion
    from abot_core.bags.marks import Marking
    from abot_core.bags.options import Conversion
    from abot_core.robot import load_robot

    marking = Marking(episode_topic, whole_bags, instruction, instruction_topic)
    options = Conversion(marking, actions.value, max_gap)
    described = load_robot(robot)
    described = conversion.only_parts(described, only) if only else described
    with progress_bar("Converting, %", 100) as bar:
        report = conversion.convert(
            bags, described, out, options, lossy, lambda done: bar(int(100 * done))
        )
    result = {"dataset": str(out), **report.to_dict()}
    plain = {key: value for key, value in result.items() if value and key != "warnings"}
    show(result if as_json else plain, as_json)
    for warning in report.warnings():
        print(f"Warning: {warning}", file=sys.stderr)
