"""arm_executor: checks each chunk, moves the joints, and passes the plan on to the base."""

from collections.abc import Mapping
from typing import Any

from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.guard import Guard
from abot_core.motion import Motion
from abot_core.sensors import header_stamp, joint_positions
from abot_core.timeline import Plan
from abot_msgs.msg import ActionChunk
from robot_drivers.arm_control import ArmControl
from robot_drivers.arm_feedback import ArmFeedback
from robot_drivers.executor_node import ExecutorNode
from robot_drivers.homing_server import HomingServer
from robot_drivers.joint_outputs import JointOutputs
from robot_drivers.latch import Latch
from robot_drivers.messages import RELIABLE, plan_message
from robot_drivers.spin import spin
from robot_drivers.stream import Stream

_LATCHED = "The emergency stop is latched. Release it, and then run `abot reset`."


class ArmExecutor(ExecutorNode):
    """Sends each motion whole, down to rest, so that the arm stops even if this node dies.

    Nothing moves without a plan from here, so the emergency stop latches here.
    """

    def __init__(self) -> None:
        super().__init__("arm_executor", graph.CHUNK)
        self._latch: Latch | None = None
        self._queued = 0.0
        self._homing = HomingServer(self, self._refuse_homing, self._start_homing, self._brake)
        self.create_service(Trigger, graph.RESET, self._reset)

    def connect(self) -> None:
        """Load the URDF, and connect to the controllers."""
        self._latch = Latch(self.robot.name, self.get_namespace(), self.get_logger().error)
        self.resources.callback(self._close_latch)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._deadline = self.create_timer(self.ticks.dt, self._on_deadline, clock=steady)
        self._deadline.cancel()
        self.resources.callback(self.destroy_timer, self._deadline)
        self._feedback = ArmFeedback(self.robot, self.awake)
        self._control = ArmControl(self.robot, Guard(self.robot), self._feedback)
        self._joints = [joint.name for joint in self.robot.joints]
        self._homing.configure(self._feedback)
        self._outputs = JointOutputs(self, self.stop, self._feedback.by_name)
        self._plans = self.advertise(ActionChunk, graph.PLAN, RELIABLE)
        super().connect()
        self._states = [Stream(self, JointState, t, self._measure) for t in self.robot.joint_states]

    def run(self, plan: Plan) -> None:
        """Limit and check `plan`, and only then let base and arm follow it."""
        if followed := self._control.follow(plan, self.now()):
            checked, motion = followed
            self.timeline.put(checked)
            self._outputs.send(motion, self.grid.stamp(checked.end))
            channels = self.robot.embodiment.channel_names
            self._plans.publish(plan_message(checked, self.grid, channels))

    def brake(self) -> None:
        """Brake from the middle of the step, unless the motion is not a task's."""
        if not self._homing.busy:
            self._brake()

    def stop(self, reason: str) -> None:
        """End a task or a homing."""
        self._homing.end(reason)
        super().stop(reason)

    def emergency(self, pressed: bool) -> None:
        """Brake whatever moves, and then latch."""
        assert self._latch
        if pressed and not self._latch.pressed:
            self._outputs.brake(self._control.brake(self.now(), emergency=True))
        super().emergency(pressed)
        self._latch.hear(pressed)

    def wiring(self) -> str:
        """Why a controller would not get a command, or nothing."""
        return self._outputs.problem()

    def problem(self) -> str:
        """Why the arm cannot serve a task now, or nothing."""
        return self._unfit() or ("The arm is homing." if self._homing.busy else "")

    def diagnose(self) -> Mapping[str, object]:
        """Adds the emergency stop."""
        return {**super().diagnose(), "emergency stop": "latched" if self._latched else "clear"}

    def jumped(self, back: int) -> None:
        """Keep the motion where the arm is, so that it can be braked."""
        self._control.shift(-back - round(self.ticks.dt * 1e9))

    def halt(self) -> None:
        """Brake, and stay until the controllers that need feeding have come to rest."""
        super().halt()
        self._brake()
        self._outputs.finish()

    def tick(self, index: int) -> None:
        """Check the watchdogs and the tracking, feed the controllers, and report."""
        self._queued = self.ticks.dt
        for stream in self._states:
            stream.tick()
        self._queued = 0.0
        self._watch_silence()
        if (self._latched or self._homing.busy) and (problem := self._unfit()):
            self.stop(problem)
        elif self._homing.busy:
            super().stop(self.problem())
        self.watch()
        now, step, control = self.now(), index // self.ticks_per_step, self._control
        self._feedback.follow_grip()
        if fault := control.missed(now) or control.straying():
            self.stop(fault)
            self._brake()
        self._give_way(now)
        self._homing.tick(now, at_rest=control.at_rest(now))
        self._outputs.tick(now)
        control.fed(now)
        # A task starts from rest, and from a known position.
        if self.timeline.latest or (control.at_rest(now) and not self._feedback.problem()):
            moving = control.moving(self.grid.stamp(step + 1))
            self.report(step, self._joints, *control.commanded(step), moving=moving)

    @property
    def _latched(self) -> bool:
        return self._latch is not None and self._latch.latched

    def _close_latch(self) -> None:
        assert self._latch
        self._latch.close()
        self._latch = None

    def _watch_silence(self) -> None:
        """Stop if the joint states are overdue, or look again at the moment when they will be."""
        if problem := self._feedback.problem():
            if self.timeline.latest or self._homing.busy:
                self.stop(problem)
        elif (seconds := self._feedback.patience()) < self.ticks.dt:
            self._deadline.timer_period_ns = max(int(seconds * SECOND), SECOND // 10_000)
            self._deadline.reset()

    def _on_deadline(self) -> None:
        self._deadline.cancel()
        if self.active:
            for stream in self._states:
                stream.drain()
            self._watch_silence()

    def _give_way(self, now: int) -> None:
        try:
            if motion := self._control.give_way(now):
                self._outputs.brake(motion)
                self.get_logger().warning("The arm is blocked, and gives way.")
        except AbotError as error:
            self._last_stop = str(error)
            self.get_logger().error(str(error))

    def _unfit(self) -> str:
        return _LATCHED if self._latched else super().problem() or self._feedback.problem()

    def _brake(self) -> None:
        self._outputs.brake(self._control.brake(self.now()))

    def _refuse_homing(self) -> str:
        if not self.active:
            return "arm_executor is not active."
        if self.timeline.running and not self._policy.silent():
            return "A task is running. Cancel it first."
        return self._unfit()

    def _start_homing(self, motion: Motion) -> None:
        self._outputs.send(self._control.run(motion))

    def _measure(self, message: Any) -> None:
        self._feedback.measure(
            joint_positions(message), header_stamp(message), self.now(), self._queued
        )

    def _reset(self, request: Any, response: Any) -> Any:
        response.success = self._latch is not None and self._latch.reset()
        if self._latch is None:
            response.message = "arm_executor is not configured."
        elif not response.success:
            topic = self.robot.safety.emergency_stop
            response.message = f"The emergency stop is still pressed: {topic} last said true."
        return response


if __name__ == "__main__":
    spin(ArmExecutor)
