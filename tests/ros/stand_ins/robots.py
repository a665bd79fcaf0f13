"""Each robot as its maker's driver presents it. Nothing here reads a robot file.

Rows are name, lowest and highest position, top speed, start and, for a gripper, the object.
"""

import random

from geometry_msgs.msg import Twist
from stand_ins.controllers import Trajectories
from stand_ins.grippers import FrankaHand, ParallelGripper
from stand_ins.hardware import Hardware, state, unknown
from stand_ins.streams import Drive, PiperCommands

_FR3 = [
    (-2.7437, 2.7437, 2.62, 0.05),
    (-1.7837, 1.7837, 2.62, -0.8),
    (-2.9007, 2.9007, 2.62, 0.05),
    (-3.0421, -0.1518, 2.62, -2.4),
    (-2.8065, 2.8065, 5.26, 0.05),
    (0.5445, 4.5169, 4.18, 1.5),
]


def _cameras(*names):
    return [f"/{name}/camera/color/image_raw" for name in names]


def _franka_arm(hardware, namespace, prefix, last):
    rows = [*_FR3, (-3.0159, 3.0159, 5.26, last)]
    axes = hardware.add(*((f"{prefix}fr3_joint{k}", *row) for k, row in enumerate(rows, 1)))
    hardware.report(f"{namespace}/franka/joint_states", 50, state(axes))
    return Trajectories(hardware, f"{namespace}/fr3_arm_controller", axes)


def piper(node):
    hardware = Hardware(node, _cameras("scene", "wrist"))
    axes = hardware.add(
        ("joint1", -2.618, 2.618, 3.0, 0.05),
        ("joint2", 0, 3.14, 3.0, 0.95),
        ("joint3", -2.967, 0, 3.0, -0.95),
        ("joint4", -1.745, 1.745, 3.0, 0.05),
        ("joint5", -1.22, 1.22, 3.0, 0.95),
        ("joint6", -2.094, 2.094, 3.0, 0.05),
        ("gripper", 0, 0.07, 0.2, 0.06, 0.03),
    )
    hardware.report("/joint_states_single", 50, state(axes), lambda count: [0.0] * 6)
    PiperCommands(hardware, "/joint_ctrl_single", axes)
    return hardware


def fr3(node):
    hardware = Hardware(node, _cameras("scene", "wrist"))
    _franka_arm(hardware, "", "", 0.8)
    (finger,) = hardware.add(("fr3_finger_joint1", 0, 0.0398, 0.05, 0.039, 0.015))
    hardware.report(
        "/franka_gripper/joint_states",
        15,
        lambda: dict.fromkeys(["fr3_finger_joint1", "fr3_finger_joint2"], finger.position),
    )
    hardware.hand = FrankaHand(hardware, "/franka_gripper/gripper_action", finger, epsilon=0.08)
    return hardware


def dual_fr3(node):
    hardware = Hardware(node, _cameras("scene", "left", "right"))
    for side in ("left", "right"):
        hardware.arm = _franka_arm(hardware, f"/{side}", f"{side}_", 0.05)
        axes = hardware.add((f"{side}_robotiq_85_left_knuckle_joint", 0, 0.8, 0.5, 0.0, 0.3))
        hardware.report(f"/{side}/gripper/joint_states", 50, state(axes))
        ParallelGripper(hardware, f"/{side}/gripper/robotiq_gripper_controller/gripper_cmd", *axes)
    return hardware


def tiago(node):
    hardware = Hardware(node, ["/head_front_camera/rgb/image_raw"])
    controllers = {
        "torso": [("torso_lift_joint", 0, 0.35, 0.07, 0.255)],
        "head": [("head_1_joint", -1.309, 1.309, 3, 0.05), ("head_2_joint", -1.047, 0.785, 3, 0)],
        "arm": [
            ("arm_1_joint", 0, 2.749, 1.95, 0.18),
            ("arm_2_joint", -1.571, 1.091, 1.95, 0.4),
            ("arm_3_joint", -3.534, 1.571, 2.35, -0.15),
            ("arm_4_joint", -0.393, 2.356, 2.35, 1.95),
            ("arm_5_joint", -2.094, 2.094, 1.95, -1.6),
            ("arm_6_joint", -1.414, 1.414, 1.76, 1.38),
            ("arm_7_joint", -2.094, 2.094, 1.76, 0.05),
        ],
        "gripper": [
            (f"gripper_{side}_finger_joint", 0, 0.045, 0.05, 0.04, 0.02)
            for side in ("left", "right")
        ],
    }
    for name, rows in controllers.items():
        Trajectories(hardware, f"/{name}_controller", hardware.add(*rows))
    joints, order = state(hardware.axes.values()), random.Random(0)

    def shuffled():
        items = [*joints().items(), ("wheel_left_joint", 41.0), ("wheel_right_joint", -17.0)]
        return dict(order.sample(items, len(items)))

    hardware.report("/joint_states", 50, shuffled, unknown)
    hardware.drive = Drive(hardware, "/mobile_base_controller/odom")
    hardware.drive.listen(Twist, "/cmd_vel")
    return hardware
