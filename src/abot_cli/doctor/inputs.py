"""Judges the sensor topics: type, QoS, rate, clock and content."""

from collections.abc import Iterator

import numpy as np
from rclpy.qos import QoSCompatibility, qos_check_compatible

from abot_cli.doctor.dds import large_images_fix
from abot_cli.doctor.findings import Finding, failure, ok, warning
from abot_cli.doctor.survey import LISTENING, Survey, Trace
from abot_cli.doctor.timing import judge_clock, judge_rate, lost_frames
from abot_core.errors import AbotError
from abot_core.images import decode_image
from abot_core.robot import Camera
from robot_drivers.wiring import type_name

_LOSS = 0.02


def check_inputs(survey: Survey) -> Iterator[Finding]:
    """Every camera, joint-state and odometry topic, and then the joints."""
    robot = survey.robot
    cameras = {camera.topic: camera for camera in robot.cameras}
    for topic in survey.kinds:
        if problem := _unheard(survey, topic, topic in cameras):
            yield problem
            continue
        trace = survey.topics[topic]
        yield _rate(survey, topic, trace)
        skews = np.subtract(trace.received, trace.stamps)[np.array(trace.stamps) != 0] / 1e9
        yield judge_clock(topic, skews, robot.rate, commanded=topic not in cameras)
        if topic in cameras:
            yield from _camera(cameras[topic], trace)
    if any(topic in survey.topics for topic in robot.joint_states):
        yield from list(_joints(survey)) or [
            ok("joints", f"All {len(robot.joints)} are reported, and within their limits.")
        ]


def _unheard(survey: Survey, topic: str, is_camera: bool) -> Finding | None:
    if topic in survey.topics:
        return None
    wanted, publishers = type_name(survey.kinds[topic]), survey.publishers(topic)
    if not publishers:
        near = ", ".join(survey.near(topic, wanted, survey.publishers))
        fix = f"Did you mean: {near}?" if near else "Start its driver, in this ROS domain."
        return failure(topic, "Nothing publishes it.", fix)
    for publisher in publishers:
        name = publisher.node_name
        if publisher.topic_type != wanted:
            fix = "A topic is read as CompressedImage exactly if its name ends in /compressed."
            message = f"{name} publishes {publisher.topic_type}, not {wanted}."
            return failure(topic, message, fix if is_camera else "Name another in the robot file.")
        verdict, reason = qos_check_compatible(publisher.qos_profile, LISTENING)
        if verdict == QoSCompatibility.ERROR:
            return failure(topic, f"The QoS of {name} does not match. {reason}")
    message = f"{publishers[0].node_name} offers it, but nothing came in {survey.seconds:g} s."
    fix = "Check that the driver is active."
    return failure(topic, message, f"{fix} {large_images_fix()}" if is_camera else fix)


def _rate(survey: Survey, subject: str, trace: Trace) -> Finding:
    if trace.repeats and len(trace.heard) == 1:
        message = "Its stamp does not change, which counts as silence."
        return failure(subject, message, "Have the driver stamp each message.")
    gap = float(np.diff([survey.began, *trace.heard, survey.ended]).max())
    span = (trace.received[-1] - trace.received[0]) / 1e9
    rate = (len(trace.heard) - 1) / span if span > survey.seconds / 2 else 0
    return judge_rate(subject, rate or len(trace.heard) / survey.seconds, gap, survey.robot)


def _camera(camera: Camera, trace: Trace) -> Iterator[Finding]:
    topic, message = camera.topic, trace.latest
    try:
        height, width, _ = decode_image(message).shape
    except AbotError as error:
        yield failure(topic, str(error), "Use a colour or mono image, such as rgb8 or JPEG.")
    else:
        encoding = message.format if hasattr(message, "format") else message.encoding
        seen = f"{width}x{height} {encoding}, which the policy sees at "
        yield ok(topic, f"{seen}{camera.width}x{camera.height}.")
    if (lost := lost_frames(trace.stamps)) > max(_LOSS * len(trace.stamps), 1):
        text = f"Going by the stamps, {lost} of {lost + len(trace.stamps)} frames did not arrive."
        yield warning(topic, text, large_images_fix())


def _joints(survey: Survey) -> Iterator[Finding]:
    robot, heard = survey.robot, survey.joints
    if missing := [joint.name for joint in robot.joints if joint.name not in heard]:
        present = f"Those with one: {', '.join(sorted(heard)) or 'none'}."
        yield failure("joints", f"No finite position for {', '.join(missing)}.", present)
    grippers = {joint.name for gripper in robot.grippers for joint in gripper.joints}
    fewest = min(len(survey.topics[t].heard) for t in robot.joint_states if t in survey.topics)
    for joint in robot.joints:
        if trace := heard.get(joint.name):
            subject = f"joint {joint.name}"
            # On a merged topic, a joint can be rarer than the messages.
            if len(trace.heard) < fewest and (rate := _rate(survey, subject, trace)).fix:
                yield rate
            if (excess := max(joint.min - trace.latest, trace.latest - joint.max)) > 1e-3:
                far = excess > joint.tolerance and joint.name not in grippers
                yield (failure if far else warning)(
                    subject,
                    f"It is at {trace.latest:.3f} {joint.unit}, "
                    f"outside {joint.min:g} to {joint.max:g}.",
                    "Check the unit and the limits in the robot file, or move it inside them.",
                )
