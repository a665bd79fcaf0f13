"""The commands that run the ROS graph and send it tasks."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from abot_cli.learning import Episodes, Mode, Task
from abot_cli.output import AsJson, show
from abot_core.errors import AbotError

if TYPE_CHECKING:
    from abot_core.graph import Scene
    from abot_policy.task_client import TaskClient

Checkpoint = Annotated[str, Option(help="A checkpoint folder, a Hub id or a shipped name.")]
MAX_SEED = 2**62
"""ROS parameters are signed 64-bit integers."""
Robot = Annotated[str, Option(help="A robot file, or a shipped name such as sim_mobile.")]
Sim = Annotated[bool, Option(help="For sim_mobile and sim_arm, start the simulator.")]
SceneSeed = Annotated[int, Option(min=0, max=MAX_SEED, help="The simulator's scene.")]
Record = Annotated[Path | None, Option(help="Record a bag in this new or empty folder.")]


def demo(
    episodes: Episodes = 1,
    seed: Annotated[int, Option(min=0, max=MAX_SEED, help="The first episode's scene.")] = 0,
    checkpoint: Checkpoint = "demo",
    task: Task = "fetch",
    video: Annotated[Path, Option(help="Where the MP4 video goes.")] = Path("runs/demo.mp4"),
    record: Record = None,
    as_json: AsJson = False,
) -> None:
    """Watch a policy drive the simulated robot through real ROS 2 nodes."""
    from abot_cli.demo import run_demo
    from abot_core.graph import Scene, describe_graph
    from abot_sim.tasks import find_task

    nodes = describe_graph(
        find_task(task).robot, checkpoint, scene=Scene(task, seed), record=record
    )
    summary = run_demo(nodes, task, range(seed, seed + episodes), video)
    if as_json:
        show(summary, as_json)
    else:
        successes = round(summary["success_rate"] * episodes)
        print(f"{successes} of {episodes} episodes succeeded. The video is {video}")


def up(
    robot: Robot,
    checkpoint: Checkpoint,
    mode: Annotated[Mode, Option(help="Act through the dreamed video, or skip it.")] = Mode.DREAM,
    overlap: Annotated[
        bool, Option("--overlap/--step-by-step", help="Move while the policy thinks, or rest.")
    ] = True,
    sim: Sim = True,
    seed: SceneSeed = 0,
    record: Record = None,
    viz: Annotated[bool, Option("--viz", help="Start viz_node, which draws for RViz.")] = False,
) -> None:
    """Start the nodes for a robot, and keep them running until Ctrl-C."""
    from abot_cli.interfaces import provide_interfaces
    from abot_cli.network import join_user_network
    from abot_cli.processes import deferred_interrupts
    from abot_cli.running_graph import RunningGraph
    from abot_core.graph import describe_graph, describe_viz
    from abot_core.robot import load_robot

    scene = simulated_scene(robot, seed) if sim else None
    nodes = describe_graph(robot, checkpoint, mode.value, scene, overlap, record)
    nodes += [describe_viz(robot)] if viz else []
    provide_interfaces(load_robot(robot))
    join_user_network()
    with deferred_interrupts() as interrupt, closing(RunningGraph(nodes, echo=True)) as graph:
        with suppress(KeyboardInterrupt):
            while True:
                interrupt()
                graph.check()
                time.sleep(0.1)
        graph.finish()


def simulated_scene(robot: str, seed: int) -> "Scene | None":
    """The scene of `seed`, if `robot` names a simulated robot."""
    if not robot.startswith("sim_"):
        return None
    from abot_core.graph import Scene
    from abot_sim.tasks import TASKS

    return next((Scene(name, seed) for name, task in TASKS.items() if task.robot == robot), None)


def run(
    instruction: Annotated[str, Argument(help="What the robot is to do.")],
    timeout: Annotated[float, Option(help="Seconds after which the robot stops.")] = 60.0,
    seed: Annotated[int, Option(min=0, max=MAX_SEED, help="Seeds the policy's noise.")] = 0,
) -> None:
    """Send a task to the running nodes and follow it. Ctrl-C cancels it."""
    shown = -math.inf

    def report() -> None:
        nonlocal shown
        if (feedback := client.feedback).inference_time and time.monotonic() > shown + 1:
            shown, milliseconds = time.monotonic(), feedback.inference_time * 1000
            print(f"Step {feedback.steps}: {milliseconds:.0f} ms a chunk", file=sys.stderr)

    with _client(report) as client:
        print("Looking for policy_node.", file=sys.stderr)
        client.connect(seconds=30)
        client.start(instruction, timeout, seed)
        try:
            result = client.follow()
        except KeyboardInterrupt:
            result = client.follow(stop=lambda: True)
    if result.outcome == result.FAULT:
        raise AbotError(result.reason)
    print(f"Stopped after {result.steps} steps. {result.reason}")


def home(pose: Annotated[str, Argument(help="A pose in the robot file.")] = "home") -> None:
    """Move the arm to a named pose, along a checked path. Ctrl-C stops it."""
    with _client() as client:
        from abot_policy.arm_client import go_home

        go_home(client, pose)
    print(f"The arm is at '{pose}'.")


def reset() -> None:
    """Clear a latched emergency stop that has been released. Nothing moves until the next task."""
    with _client() as client:
        from abot_policy.arm_client import reset_emergency_stop

        reset_emergency_stop(client)
    print("The emergency stop is clear.")


@contextmanager
def _client(*watchers: Callable[[], None]) -> Iterator["TaskClient"]:
    """A client on the user's network, in which a signal interrupts only its waits."""
    from abot_cli.interfaces import provide_interfaces
    from abot_cli.network import join_user_network
    from abot_cli.processes import deferred_interrupts

    provide_interfaces()
    join_user_network()
    from abot_policy.task_client import TaskClient

    with deferred_interrupts() as interrupt, closing(TaskClient(interrupt, *watchers)) as client:
        yield client
