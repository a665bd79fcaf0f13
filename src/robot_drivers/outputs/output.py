"""What every interface to a controller has in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from abot_core.motion import Motion
from abot_core.robot import Gripper, Group
from robot_drivers.robot_node import RobotNode


@dataclass(frozen=True)
class Target:
    """One controller, as seen from `node`. It takes all of `parts` in one message."""

    node: RobotNode
    parts: Sequence[Group | Gripper]
    measured: Mapping[str, float]
    """The latest positions (rad or m), by joint."""
    fail: Callable[[str], None]
    """Gets the reason when the controller refuses or gives up a command."""

    @property
    def topic(self) -> str:
        """The controller's topic or action."""
        return self.parts[0].topic

    @property
    def names(self) -> list[str]:
        """Its joints, in the robot file's order."""
        return [joint.name for part in self.parts for joint in part.joints]


class Output:
    """Motions hold only the target's joints. Times are ROS time (ns). Nothing blocks."""

    def send(self, motion: Motion, until: int | None) -> None:
        """Replace the motion. If it follows a plan, that ends at `until` and the rest brakes."""
        raise NotImplementedError

    def problem(self) -> str:
        """Why the controller would not get a command, or nothing."""
        raise NotImplementedError

    def hold(self) -> None:
        """The robot stops: start nothing new until the next `send`."""

    def brake(self, motion: Motion) -> None:
        """After `hold`, replace the motion with one that stops."""
        self.send(motion, None)

    def tick(self, now: int) -> None:
        """Send what is due, and read the controller's answers."""

    def busy(self) -> bool:
        """Whether the motion needs more ticks."""
        return False
