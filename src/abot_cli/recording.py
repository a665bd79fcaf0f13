"""The command that records a robot which no policy drives."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from abot_cli.ros_commands import Robot, SceneSeed, Sim, simulated_scene


def record(
    robot: Robot,
    out: Annotated[Path, Option(help="A new or empty folder for the bag.")],
    sim: Sim = True,
    seed: SceneSeed = 0,
) -> None:
    """Record a bag while a person teleoperates, and mark its episodes from the keyboard."""
    from abot_cli.interfaces import provide_interfaces
    from abot_cli.network import join_user_network
    from abot_cli.processes import deferred_interrupts
    from abot_cli.running_graph import RunningGraph
    from abot_core import graph
    from abot_core.robot import load_robot

    load_robot(robot)
    nodes = [graph.describe_recorder(robot, out, required=True)]
    if sim and (scene := simulated_scene(robot, seed)):
        simulator = graph.describe_simulator(scene)
        nodes += [simulator, graph.describe_manager([simulator], recorded=True)]
    provide_interfaces()
    join_user_network()
    from abot_cli.episode_marks import EpisodeMarks
    from abot_policy.task_client import Client

    with deferred_interrupts() as interrupt, closing(RunningGraph(nodes, echo=True)) as running:
        with closing(Client(interrupt, running.check)) as client, suppress(KeyboardInterrupt):
            EpisodeMarks(client).follow_terminal()
        running.finish()
