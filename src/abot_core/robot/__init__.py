"""The robot file: cameras, joints, base, topics and limits."""

from abot_core.robot.file import Robot, load_robot
from abot_core.robot.hardware import Base, Box, Camera, Gripper, Group, Joint
from abot_core.robot.settings import Homing, Safety

__all__ = [
    "Base",
    "Box",
    "Camera",
    "Gripper",
    "Group",
    "Homing",
    "Joint",
    "Robot",
    "Safety",
    "load_robot",
]
