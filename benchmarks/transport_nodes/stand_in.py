"""A robot's camera driver or its controllers, at the least cost in CPU.

Run by transport.py, as: stand_in.py cameras|controllers ROBOT LOG
Each line of LOG is a name and some times (ns). SIGUSR1 turns the cameras on and off.
"""

import itertools
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, JointState
from trajectory_msgs.msg import JointTrajectory

from abot_core import graph
from abot_core.grid import SECOND
from abot_core.robot import Robot, load_robot
from abot_core.sensors import header_stamp
from abot_msgs.msg import ActionChunk
from robot_drivers.messages import RELIABLE, image_message

CAMERA_RATE = 30.1
"""A little off the control grid, so that frames fall at every phase of a step."""
JOINT_RATE = 500


def beats(rate: float) -> Iterator[int]:
    """Count at `rate` Hz. Late beats follow at once, so that the load stays the same."""
    start = time.monotonic()
    for count in itertools.count():
        time.sleep(max(start + count / rate - time.monotonic(), 0))
        yield count


def sender(node: Any, kind: Any, topic: str) -> Callable[[bytes], int]:
    """A function that stamps a serialised message, publishes it and returns the stamp."""
    publisher = node.create_publisher(kind, topic, qos_profile_sensor_data)

    def send(data: bytes) -> int:
        stamp = struct.pack("<iI", *divmod(now := time.time_ns(), SECOND))
        publisher.publish(b"".join([data[:4], stamp, memoryview(data)[12:]]))
        return now

    return send


def taken(subscription: Any) -> Iterator[tuple[Any, int]]:
    """The waiting messages, each with the time at which DDS received it."""
    while found := subscription.handle.take_message(subscription.msg_type, False):
        yield found[0], found[1]["received_timestamp"]


def cameras(node: Any, robot: Robot, log: TextIO) -> None:
    """640x480 rgb8 from every camera at once, which is the hardest case for a transport."""
    pixels = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    frame = serialize_message(image_message(pixels, 0, "camera"))
    senders = {camera.topic: sender(node, Image, camera.topic) for camera in robot.cameras}
    toggles: list[int] = []
    signal.signal(signal.SIGUSR1, lambda number, _: toggles.append(number))
    print("ready", file=log, flush=True)
    for _ in beats(CAMERA_RATE):
        if len(toggles) % 2:
            for topic, send in senders.items():
                print(topic, send(frame), file=log)


def controllers(node: Any, robot: Robot, log: TextIO) -> None:
    """Joints that are where they are told to be, and odometry at 50 Hz."""
    assert robot.base
    names = [joint.name for joint in robot.joints]
    paths = {j.name: ([0], [(j.min + j.max) / 2]) for j in robot.joints}
    parts = [node.create_subscription(JointTrajectory, p.topic, id, RELIABLE) for p in robot.parts]
    chunks = node.create_subscription(ActionChunk, graph.CHUNK, id, RELIABLE)
    node.create_subscription(TwistStamped, robot.base.topic, id, 1)
    send_joints = sender(node, JointState, robot.joint_states[0])
    send_odometry = sender(node, Odometry, robot.base.odometry)
    odometry, zeros = serialize_message(Odometry()), [0.0] * len(names)
    for count in beats(JOINT_RATE):
        if count % (JOINT_RATE // 100) == 0:
            for part in parts:
                for message, arrival in taken(part):
                    offsets = [point.time_from_start for point in message.points]
                    times = [header_stamp(message) + t.sec * SECOND + t.nanosec for t in offsets]
                    columns = np.array([point.positions for point in message.points]).T
                    for name, column in zip(message.joint_names, columns, strict=True):
                        paths[name] = times, column
                    if part is parts[0]:
                        print("trajectory", arrival, file=log)
            now = time.time_ns()
            positions = [float(np.interp(now, *paths[name])) for name in names]
            state = JointState(name=names, position=positions, velocity=zeros, effort=zeros)
            joints = serialize_message(state)
        print("joints", send_joints(joints), file=log)
        if count % (JOINT_RATE // 50) == 0:
            print("odometry", send_odometry(odometry), file=log)
            for chunk, _ in taken(chunks):
                new = round((chunk.delay + chunk.committed) * SECOND / robot.rate)
                print("chunk", header_stamp(chunk), header_stamp(chunk) + new, file=log)


if __name__ == "__main__":
    role, robot_file, log_file = sys.argv[1:]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(role)
    try:
        with open(log_file, "w") as file:  # noqa: PTH123
            (cameras if role == "cameras" else controllers)(node, load_robot(robot_file), file)
    finally:
        node.destroy_node()
        rclpy.shutdown()
