"""`joint_state`: one set point a tick, for drivers such as piper_ros."""

from dataclasses import replace

from sensor_msgs.msg import JointState

from abot_core.errors import AbotError
from abot_core.motion import Motion
from abot_core.robot import Group
from robot_drivers.messages import RELIABLE, header
from robot_drivers.outputs.output import Output, Target
from robot_drivers.wiring import listener_problem

_PIPER_JOINTS = 6


class SetPoints(Output):
    """Sends every joint in each message, from a motion's arrival to its end, and then nothing."""

    def __init__(self, target: Target) -> None:
        self._target, self._message = target, JointState(name=target.names)
        for part in target.parts:
            if isinstance(part, Group) and part.speed_percent:
                if len(part.joints) != _PIPER_JOINTS or len(target.names) > _PIPER_JOINTS + 1:
                    raise AbotError(
                        f"`speed_percent` is for a Piper, which takes six joints and a gripper on "
                        f"{target.topic}, and not {', '.join(target.names)}."
                    )
                self._message.velocity = [0.0] * _PIPER_JOINTS + [float(part.speed_percent)]
        self._publisher = target.node.advertise(JointState, target.topic, RELIABLE)
        self._motion: Motion | None = None
        self._time = 0

    def send(self, motion: Motion, until: int | None) -> None:
        """Follow `motion` from the next tick on."""
        self._motion, self._time = motion, 0

    def tick(self, now: int) -> None:
        """Publish the set point for `now`."""
        if motion := self._motion:
            if now < self._time:  # The clock has jumped back, and the arm must not.
                motion = replace(motion, times=motion.times + now - self._time)
            self._motion, self._time = motion if now < motion.end else None, now
            self._message.header = header(now)
            self._message.position = motion.at(now)[0].tolist()
            self._publisher.publish(self._message)

    def busy(self) -> bool:
        """Whether the last set point is still to be sent."""
        return self._motion is not None

    def problem(self) -> str:
        """Why the driver would not get a command, or nothing."""
        return listener_problem(self._target.node, self._target.topic, JointState)
