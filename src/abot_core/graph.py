"""The one description of the ROS graph, for the launch files and for the `abot` command."""

from dataclasses import dataclass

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
RUN_TASK = "abot/run_task"
SIM_RESET = "sim/reset"
SIM_REFEREE = "sim/referee"


@dataclass(frozen=True)
class NodeSpec:
    """A process. `name` is the node's, the executable's, and its module's in `package`."""

    package: str
    name: str
    parameters: dict[str, str | int | list[str]]


@dataclass(frozen=True)
class Scene:
    """A simulator task, and the seed of its first scene."""

    task: str
    seed: int = 0


def driver_names(robot: Robot) -> list[str]:
    """The nodes between the policy and `robot`."""
    return ["camera_node", "arm_executor", *(["base_controller"] if robot.base else [])]


def describe_graph(
    robot: str,
    checkpoint: str,
    mode: str = "dream",
    scene: Scene | None = None,
    overlap: bool = True,
) -> list[NodeSpec]:
    """The nodes that run `checkpoint` on `robot`; with a `scene`, the simulated robot too.

    They are activated in this order, so the policy takes a task only when all the others run.
    """
    drivers = driver_names(load_robot(robot))
    nodes = [NodeSpec("robot_drivers", name, {"robot": robot}) for name in drivers]
    if scene:
        nodes.insert(
            0, NodeSpec("robot_drivers", "sim_robot", {"task": scene.task, "seed": scene.seed})
        )
    policy = NodeSpec(
        "abot_policy",
        "policy_node",
        {"robot": robot, "checkpoint": checkpoint, "mode": mode, "overlap": overlap},
    )
    names = [node.name for node in (*nodes, policy)]
    return [*nodes, policy, NodeSpec("abot_policy", "lifecycle_manager", {"nodes": names})]
