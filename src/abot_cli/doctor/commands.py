"""Judges the command topics and actions from what the graph says, without touching them."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from rclpy.duration import Infinite
from rclpy.qos import QoSCompatibility, qos_check_compatible

from abot_cli.doctor.findings import Finding, failure, ok, warning
from abot_cli.doctor.survey import Survey
from abot_core.graph import driver_names
from robot_drivers.messages import RELIABLE

_TYPES = {
    "joint_trajectory": "trajectory_msgs/msg/JointTrajectory",
    "joint_state": "sensor_msgs/msg/JointState",
    "follow_joint_trajectory": "control_msgs/action/FollowJointTrajectory",
    "gripper_command": "control_msgs/action/GripperCommand",
    "parallel_gripper_command": "control_msgs/action/ParallelGripperCommand",
    "Twist": "geometry_msgs/msg/Twist",
    "TwistStamped": "geometry_msgs/msg/TwistStamped",
}
"""By the robot file's `interface` or `base.message`."""
_FEEDBACK, _FEEDBACK_TYPE = "/_action/feedback", "_FeedbackMessage"
"""An action shows on the graph as this topic, which its server publishes."""
_ONLOOKERS = ("rosbag2_recorder", "_ros2cli")
# The graph reports an unset duration as infinite, which the check takes for a demand.
_OFFERED = copy(RELIABLE)
_OFFERED.deadline = _OFFERED.liveliness_lease_duration = Infinite


def check_commands(survey: Survey) -> Iterator[Finding]:
    """Each group, each gripper and the base."""
    robot = survey.robot
    targets = {(p.topic, _TYPES[p.interface]): f"interface of '{p.name}'" for p in robot.parts}
    if robot.base:
        targets[robot.base.topic, _TYPES[robot.base.message]] = "base.message"
    for (name, kind), setting in targets.items():
        if "/action/" in kind:
            topic, takers, senders = name + _FEEDBACK, survey.publishers, survey.subscribers
        else:
            topic, takers, senders = name, survey.subscribers, survey.publishers
        if found := [e for e in takers(topic) if not e.node_name.startswith(_ONLOOKERS)]:
            yield _judge_takers(name, kind, setting, found)
        else:
            on_graph = kind + _FEEDBACK_TYPE * (topic != name)
            near = survey.near(topic, on_graph, takers)
            names = ", ".join(other.removesuffix(_FEEDBACK) for other in near)
            fix = f"Did you mean: {names}?" if near else "Start its controller, and activate it."
            if survey.publishers(name + _FEEDBACK) or survey.subscribers(name):
                fix = f"It exists, but not for {kind}. Check the {setting} in the robot file."
            yield failure(name, f"No controller takes {kind} here.", fix)
        if rivals := {e.node_name for e in senders(topic)} - set(driver_names(robot)):
            message = f"It can also be commanded by {', '.join(sorted(rivals))}."
            yield warning(name, message, "Stop those, or put a multiplexer in between.")


def check_emergency_stop(survey: Survey) -> Finding:
    """Every QoS is heard by the executors, so only the type can be wrong."""
    topic, wanted = survey.robot.safety.emergency_stop, "std_msgs/msg/Bool"
    if not (publishers := survey.publishers(topic)):
        near = ", ".join(survey.near(topic, wanted, survey.publishers))
        fix = "Set safety.emergency_stop to your button's topic."
        fix += f" Did you mean: {near}?" if near else ""
        return warning(topic, "Nothing publishes the emergency stop.", fix)
    for publisher in publishers:
        if publisher.topic_type != wanted:
            message = f"{publisher.node_name} publishes {publisher.topic_type}, which is not heard."
            return failure(topic, message, f"Publish {wanted}, with true for stop.")
    if survey.pressed:
        fix = "Release it. If the nodes are running, then run `abot reset`."
        return failure(topic, "The emergency stop is pressed.", fix)
    return ok(topic, f"The emergency stop comes from {_names(publishers)}.")


def _judge_takers(name: str, kind: str, setting: str, takers: list[Any]) -> Finding:
    for taker in takers:
        if (taken := taker.topic_type.removesuffix(_FEEDBACK_TYPE)) != kind:
            value = next((value for value, known in _TYPES.items() if known == taken), None)
            fix = f"In the robot file, set {setting} to {value}." if value else ""
            return failure(name, f"{taker.node_name} takes {taken}, but would get {kind}.", fix)
        verdict, reason = qos_check_compatible(_OFFERED, taker.qos_profile)
        if "/msg/" in kind and verdict == QoSCompatibility.ERROR:
            fix = "Commands are reliable and volatile, without a deadline. Subscribe that way."
            return failure(name, f"The QoS of {taker.node_name} does not match. {reason}", fix)
    return ok(name, f"{kind} is taken by {_names(takers)}.")


def _names(endpoints: list[Any]) -> str:
    return ", ".join(sorted({endpoint.node_name for endpoint in endpoints}))
