"""What a recording holds: its topics, how each is subscribed, and the types' definitions."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs import msg as geometry
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.robot import Robot
from abot_msgs import msg
from robot_drivers.camera_node import image_type

_COMMANDS = {"joint_trajectory": JointTrajectory, "joint_state": JointState}
"""The other interfaces are actions, whose goals are not on a topic."""
_FRAMES, _MESSAGES = 90, 3000
"""How many wait while the disk stalls: 3 s of a camera at 30 Hz, or of joints at 1 kHz."""


def recorded_topics(robot: Robot, lossless: bool = False) -> dict[str, tuple[Any, Any]]:
    """The message class and the QoS of each topic.

    The robot's topics are best-effort unless `lossless`. That matches any publisher, and none waits
    for the recorder. So are camera_node's: answering it would take a lock of its shared memory.
    """
    reliability = ReliabilityPolicy.RELIABLE if lossless else ReliabilityPolicy.BEST_EFFORT
    frames, passive = (QoSProfile(depth=n, reliability=reliability) for n in (_FRAMES, _MESSAGES))
    reliable = QoSProfile(depth=_MESSAGES)
    latched = QoSProfile(depth=_MESSAGES, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    topics = {camera.topic: (image_type(camera), frames) for camera in robot.cameras}
    topics |= dict.fromkeys(robot.joint_states, (JointState, passive))
    for part in robot.parts:
        if part.interface in _COMMANDS:
            topics[part.topic] = _COMMANDS[part.interface], passive
    if base := robot.base:
        topics[base.odometry] = Odometry, passive
        topics[base.topic] = getattr(geometry, base.message), passive
    return topics | {
        robot.safety.emergency_stop: (Bool, passive),
        "/tf": (TFMessage, passive),
        "/tf_static": (TFMessage, latched),
        "/diagnostics": (DiagnosticArray, passive),
        graph.OBSERVATION: (msg.Observation, frames),
        graph.HEARTBEAT: (msg.Heartbeat, passive),
        graph.STATUS: (msg.PolicyStatus, latched),
        graph.STEP: (msg.Step, latched),
        graph.CHUNK: (msg.ActionChunk, reliable),
        graph.DREAM: (msg.Dream, QoSProfile(depth=_FRAMES)),
        graph.PLAN: (msg.ActionChunk, reliable),
        graph.SENT: (msg.SentCommand, reliable),
        graph.STOP: (msg.Stop, reliable),
        graph.EPISODE: (String, reliable),
        graph.EXPERT: (Bool, reliable),
        graph.SIM_REFEREE: (msg.Referee, reliable),
    }


def listed_topics(lines: Iterable[str]) -> dict[str, tuple[Any, Any]]:
    """The same for lines such as `/picture sensor_msgs/msg/Image`, from reliable publishers."""
    topics = {}
    for topic, kind in map(str.split, lines):
        package, _, name = kind.split("/")
        message = getattr(importlib.import_module(f"{package}.msg"), name)
        topics[topic] = message, QoSProfile(depth=_FRAMES)
    return topics


def definitions(names: Iterable[str]) -> Typestore:
    """Types such as std_msgs/msg/Bool and all that they contain, as they are installed here."""
    store, found, wanted = get_typestore(Stores.EMPTY), {}, set(names)
    while wanted:
        name = wanted.pop()
        found[name] = get_types_from_msg(_source(name), name)[name]
        for _, field in found[name][1]:
            item: Any = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
            if item[0] == Nodetype.NAME and item[1] not in found:
                wanted.add(item[1])
    store.register(found)
    return store


def _source(name: str) -> str:
    """The .msg file, from the prefix that holds the type's Python package."""
    module = importlib.import_module(name.partition("/")[0])
    for prefix in Path(module.__path__[0]).parents:
        if (file := prefix / "share" / f"{name}.msg").is_file():
            return file.read_text(encoding="utf-8")
    raise AbotError(f"The definition of {name} is not installed beside {module.__path__[0]}.")
