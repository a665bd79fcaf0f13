"""arm_executor: chunks to a JointTrajectory for each joint group and gripper."""

from typing import Any

from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from abot_core.robot import Group, Robot
from abot_core.sensors import joint_positions
from robot_drivers.arm_control import ArmControl, Trajectory
from robot_drivers.executor_node import ExecutorNode
from robot_drivers.messages import RELIABLE, header
from robot_drivers.spin import spin


class ArmExecutor(ExecutorNode):
    """Sends each plan whole, with its braking tail, so the arm stops even if this node dies."""

    def __init__(self) -> None:
        super().__init__("arm_executor")

    def connect(self, robot: Robot) -> None:
        """Advertise each group's command topic."""
        self._control = ArmControl(robot, self.timeline)
        self._groups = {
            group: self.advertise(JointTrajectory, group.topic, RELIABLE)
            for group in robot.groups + robot.grippers
        }
        for topic in robot.joint_states:
            self.listen(JointState, topic, self._measure, qos_profile_sensor_data)
        self.every(self.grid, self._tick)

    def replan(self, step: int) -> None:
        """Replace the controllers' trajectories."""
        if trajectory := self._control.replan(step):
            for group, publisher in self._groups.items():
                publisher.publish(self._message(trajectory, group))

    def _measure(self, message: Any) -> None:
        self._control.measure(joint_positions(message))

    def _tick(self, step: int) -> None:
        if (positions := self._control.commanded(step)) is not None:
            self.report(step, self._control.names, positions)

    def _message(self, trajectory: Trajectory, group: Group) -> Any:
        names = [joint.name for joint in group.joints]
        columns = [self._control.names.index(name) for name in names]
        positions = trajectory.positions[:, columns].tolist()
        velocities = trajectory.point_velocities()[:, columns].tolist()
        start = self.grid.stamp(trajectory.start)
        message = JointTrajectory(header=header(start), joint_names=names)
        for row, (position, velocity) in enumerate(zip(positions, velocities, strict=True)):
            end = Duration(nanoseconds=self.grid.stamp(trajectory.start + row + 1) - start).to_msg()
            message.points.append(
                JointTrajectoryPoint(positions=position, velocities=velocity, time_from_start=end)
            )
        return message


if __name__ == "__main__":
    spin(ArmExecutor)
