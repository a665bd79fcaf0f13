"""The one description of the ROS graph, for the launch files and for the `abot` command."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from abot_core.resources import ROOT
from abot_core.robot import Robot, load_robot

OBSERVATION = "abot/observation"
CHUNK = "abot/chunk"
PLAN = "abot/plan"
HEARTBEAT = "abot/heartbeat"
STOP = "abot/stop"
RESET = "abot/reset"
HOME = "abot/home"
SENT = "abot/sent"
STATUS = "abot/status"
DREAM = "abot/dream"
STEP = "abot/step"
EPISODE = "abot/episode"
EXPERT = "abot/expert"
RECORDED = "abot/recorded"
VIZ_DREAM = "abot/viz/dream"
VIZ_MARKERS = "abot/viz/markers"
RUN_TASK = "abot/run_task"
SIM_RESET = "sim/reset"
SIM_REFEREE = "sim/referee"
NICENESS = 5
"""Of the processes that the robot does not need."""


@dataclass(frozen=True)
class NodeSpec:
    """A process. `name` is the node's, the executable's, and its module's in `package`."""

    package: str
    name: str
    parameters: dict[str, str | int | list[str]]
    on_exit: Literal["end all", "report", "nothing"] = "end all"
    """What follows if it ends. The robot goes on without a recorder or a viewer."""


@dataclass(frozen=True)
class Scene:
    """A simulator task, and the seed of its first scene."""

    task: str
    seed: int = 0


def driver_names(robot: Robot) -> list[str]:
    """The nodes between the policy and `robot`."""
    return ["camera_node", "arm_executor", *(["base_controller"] if robot.base else [])]


def new_recording() -> Path:
    """A folder for a bag that was given no name."""
    return Path("recordings", time.strftime("%Y-%m-%d_%H-%M-%S"))


def describe_recorder(
    robot: str, bag: Path, required: bool = False, lockstep: bool = False
) -> NodeSpec:
    """The node that records `robot` to `bag`. Raises if the bag cannot go there.

    If it is `required`, the graph ends with it.
    """
    from abot_core.bags.writer import require_room

    require_room(bag := bag.expanduser().absolute())
    parameters: dict[str, str | int | list[str]] = {"robot": robot, "bag": str(bag)}
    if lockstep:
        parameters |= {"lockstep": True, "use_sim_time": True}
    return NodeSpec(
        "robot_drivers", "recorder_node", parameters, "end all" if required else "report"
    )


def describe_viz(robot: str) -> NodeSpec:
    """The node that draws for RViz."""
    return NodeSpec("abot_policy", "viz_node", {"robot": robot}, "nothing")


def rviz_configuration(robot: str) -> Path:
    """The shipped RViz configuration that suits `robot`."""
    return ROOT / "config" / "rviz" / ("mobile.rviz" if load_robot(robot).base else "fixed.rviz")


def describe_simulator(scene: Scene) -> NodeSpec:
    """The simulated robot."""
    return NodeSpec("robot_drivers", "sim_robot", {"task": scene.task, "seed": scene.seed})


def describe_manager(nodes: list[NodeSpec], recorded: bool) -> NodeSpec:
    """The node that activates `nodes` in order; if they are `recorded`, after the recorder."""
    names = [node.name for node in nodes]
    return NodeSpec("abot_policy", "lifecycle_manager", {"nodes": names, "recorded": recorded})


def describe_graph(
    robot: str,
    checkpoint: str,
    mode: str = "dream",
    scene: Scene | None = None,
    overlap: bool = True,
    record: Path | None = None,
) -> list[NodeSpec]:
    """The nodes that run `checkpoint` on `robot`; with a `scene`, the simulated robot too.

    They are activated in this order, so the policy takes a task only when all the others run.
    """
    drivers = driver_names(load_robot(robot))
    nodes = [NodeSpec("robot_drivers", name, {"robot": robot}) for name in drivers]
    if scene:
        nodes.insert(0, describe_simulator(scene))
    policy = NodeSpec(
        "abot_policy",
        "policy_node",
        {"robot": robot, "checkpoint": checkpoint, "mode": mode, "overlap": overlap},
    )
    recorder = [describe_recorder(robot, record)] if record else []
    return [*recorder, *nodes, policy, describe_manager([*nodes, policy], bool(record))]
