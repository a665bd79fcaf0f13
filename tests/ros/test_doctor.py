"""`abot doctor` against a stand-in robot, which is right or wrong in many ways at once."""

import json
import re
import sys
import time
from contextlib import contextmanager
from threading import Event, Thread

import numpy as np
import pytest

from abot_cli.interfaces import provide_interfaces
from abot_cli.main import main
from abot_core.robot import load_robot

JOINTS = load_robot("sim_mobile").joints


@contextmanager
def stand_in(build):
    """`build(node)` makes endpoints, and returns what to call at 50 Hz with a count and a stamp."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    context, done = rclpy.Context(), Event()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("driver", context=context)
    publish = build(node)

    def run():
        count, start = 0, time.time_ns()
        while not done.wait(max(start + count * 20_000_000 - time.time_ns(), 0) / 1e9):
            publish(count, start + count * 20_000_000)
            count += 1

    (thread := Thread(target=run)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        node.destroy_node()
        rclpy.shutdown(context=context)


def examine(folder, build, change=lambda robot: None):
    """The exit status, the findings, and the topics of the publishers and clients that it made."""
    from rclpy.action import ActionClient
    from rclpy.node import Node

    robot = load_robot("sim_mobile").model_dump(mode="json", exclude_defaults=True)
    robot |= {"rate": 2, "safety": {"timeout": 2}}  # No load on this machine reaches these.
    change(robot)
    (path := folder / "robot.yaml").write_text(json.dumps(robot))
    made, printed, create = [], [], Node.create_publisher
    with stand_in(build), pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Node, "create_publisher", lambda *a, **k: made.append(a[2]) or create(*a, **k)
        )
        patch.setattr(Node, "create_client", lambda *a, **k: made.append(a[2]))
        patch.setattr(ActionClient, "__init__", lambda *a, **k: made.append(a[3]))
        patch.setattr("abot_cli.doctor.machine.check_machine", list)
        patch.setattr("builtins.print", printed.append)
        patch.setattr(sys, "argv", ["abot", "doctor", f"--robot={path}", "--seconds=1", "--json"])
        with pytest.raises(SystemExit) as caught:
            main()
    return caught.value.code, json.loads(printed[-1])["checks"], made


def right(node):
    from geometry_msgs.msg import TwistStamped
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import Image, JointState
    from std_msgs.msg import Bool
    from trajectory_msgs.msg import JointTrajectory

    from robot_drivers.messages import header, image_message

    cameras = [
        node.create_publisher(Image, f"/camera/{n}/image_raw", 9) for n in ("scene", "wrist")
    ]
    joints = node.create_publisher(JointState, "/joint_states", 9)
    odometry = node.create_publisher(Odometry, "/odom", 9)
    node.create_publisher(Bool, "/emergency_stop", 1)
    node.create_subscription(TwistStamped, "/cmd_vel", id, 1)
    for name in ("arm", "gripper"):
        node.create_subscription(JointTrajectory, f"/{name}_controller/joint_trajectory", id, 1)
    names, middle = [j.name for j in JOINTS], [(j.min + j.max) / 2 for j in JOINTS]

    def publish(count, stamp):
        for camera in cameras:
            camera.publish(image_message(np.zeros((6, 8, 3), np.uint8), stamp, ""))
        joints.publish(JointState(header=header(stamp), name=names, position=middle))
        odometry.publish(Odometry(header=header(stamp)))

    return publish


def wrong(node):
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import CompressedImage, Image, JointState
    from std_msgs.msg import Bool
    from trajectory_msgs.msg import JointTrajectory

    from robot_drivers.messages import LATCHED, header, image_message

    camera = node.create_publisher(Image, "/camera/scene/image_raw", 9)
    node.create_publisher(Image, "/camera/wrist/image_rect", 9)
    node.create_publisher(CompressedImage, "/third", 9)
    joints = node.create_publisher(JointState, "/joint_states", 9)
    odometry = node.create_publisher(Odometry, "/odom", 9)
    node.create_publisher(Bool, "/emergency_stop", LATCHED).publish(Bool(data=True))
    node.create_subscription(Twist, "/cmd_vel", id, 1)
    node.create_publisher(Twist, "/cmd_vel", 1)
    node.create_subscription(JointTrajectory, "/arm_controller/joint_trajectory", id, LATCHED)
    node.create_subscription(JointTrajectory, "/gripper_controller/joint_trajectory", id, 1)

    def publish(count, stamp):
        if count % 4:
            image = image_message(np.zeros((6, 8, 3), np.uint8), stamp, "")
            image.encoding = "nonsense"
            camera.publish(image)
        late = header(stamp - 30 * 10**9)
        joints.publish(JointState(header=late, name=["elbow", "Pan"], position=[90.0, 0.0]))
        odometry.publish(Odometry(header=header(5)))

    return publish


class TestRightRobot:
    def test_it_passes_and_nothing_that_could_command_it_is_made(self, stack, tmp_path):
        code, checks, made = examine(tmp_path, right)
        assert (code, [check for check in checks if check["status"] != "ok"]) == (0, [])
        assert {"/cmd_vel", "/odom", "joints", "/emergency_stop"} < {c["subject"] for c in checks}
        assert made == ["/parameter_events"]


class TestWrongRobot:
    @pytest.fixture(scope="class")
    @staticmethod
    def result(stack, tmp_path_factory):
        def change(robot):
            robot["cameras"] += [robot["cameras"][0] | {"name": "c", "slot": "scene_1"}]
            robot["cameras"][-1]["topic"] = "third"
            robot["grippers"][0]["interface"] = "gripper_command"

        return examine(tmp_path_factory.mktemp("doctor"), wrong, change)

    def test_it_fails_and_makes_no_action_client(self, result):
        assert (result[0], result[2]) == (1, ["/parameter_events"])

    @pytest.mark.parametrize(
        ("status", "subject", "text"),
        [
            ("failure", "/camera/scene/image_raw", "cannot be decoded"),
            ("warning", "/camera/scene/image_raw", "loopback_cameras.xml"),
            ("failure", "/camera/wrist/image_raw", "Did you mean: /camera/wrist/image_rect"),
            ("failure", "third", "publishes sensor_msgs/msg/CompressedImage"),
            ("failure", "/joint_states", "Clock skew: stamps are 30"),
            ("failure", "/odom", "stamp does not change"),
            ("failure", "joints", "for shoulder_pan, shoulder_lift, wrist_pitch"),
            ("failure", "joints", "Pan, elbow"),
            ("failure", "joint elbow", "90.000 rad, outside 0.2 to 2.5"),
            ("failure", "/arm_controller/joint_trajectory", "durability|transient"),
            ("failure", "/gripper_controller/joint_trajectory", "the interface of 'gripper'"),
            ("failure", "/cmd_vel", r"set base.message to Twist\."),
            ("warning", "/cmd_vel", "also be commanded by driver"),
            ("failure", "/emergency_stop", "is pressed"),
        ],
    )
    def test_each_fault_is_named(self, result, status, subject, text):
        found = [c for c in result[1] if (c["status"], c["subject"]) == (status, subject)]
        assert re.search(text, " ".join(c["message"] + c["fix"] for c in found)), result[1]


class TestActions:
    def test_a_server_is_found_by_its_type_and_a_near_name_is_offered(self, stack, tmp_path):
        provide_interfaces(load_robot("fr3"))
        from control_msgs.action import FollowJointTrajectory, ParallelGripperCommand
        from rclpy.action import ActionServer

        def build(node):
            ActionServer(node, FollowJointTrajectory, "/arm/follow", id)
            ActionServer(node, ParallelGripperCommand, "/hand", id)
            return right(node)

        def change(robot):
            arm = robot["groups"][0] | {"interface": "follow_joint_trajectory"}
            robot["groups"] = [
                arm | {"topic": "/arm/follow", "joints": arm["joints"][:3]},
                arm | {"name": "wrist", "topic": "/arm/folow", "joints": arm["joints"][3:]},
            ]
            robot["grippers"][0] |= {"interface": "gripper_command", "topic": "/hand"}

        _, checks, made = examine(tmp_path, build, change)
        checks = {check["subject"]: check for check in checks}
        assert checks["/arm/follow"]["status"] == "ok"
        assert checks["/arm/folow"]["fix"] == "Did you mean: /arm/follow?"
        assert checks["/hand"]["fix"].endswith("'gripper' to parallel_gripper_command.")
        assert made == ["/parameter_events"]
