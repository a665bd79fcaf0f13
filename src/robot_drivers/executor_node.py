"""What base_controller and arm_executor share: one task, one stop and the same watchdogs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool

from abot_core import graph
from abot_core.embodiment import Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.timeline import Plan, Timeline, read_plan
from abot_core.watchdog import Watchdog
from abot_msgs.msg import ActionChunk, PolicyStatus, SentCommand, Stop
from robot_drivers.messages import LATCHED, RELIABLE, float32s, header
from robot_drivers.robot_node import RobotNode
from robot_drivers.wiring import occasionally

EMERGENCY = "The emergency stop was pressed."


class ExecutorNode(RobotNode):
    """Follows the task that policy_node announces, with the plans that come on `source`."""

    def __init__(self, name: str, source: str) -> None:
        super().__init__(name)
        self._source = source

    def run(self, plan: Plan) -> None:
        """Put the newest plan on the timeline. Raise AbotError to stop the robot instead."""
        raise NotImplementedError

    def brake(self) -> None:
        """Start to brake now. The timeline is empty."""
        raise NotImplementedError

    def wiring(self) -> str:
        """Why the robot's controllers would not get a command, or nothing."""
        raise NotImplementedError

    def emergency(self, pressed: bool) -> None:
        """Take a message from the emergency stop."""
        if pressed:
            self.stop(EMERGENCY)

    def connect(self) -> None:
        """Connect to the policy, to the other executor and to the emergency stop."""
        self.timeline = Timeline(self.robot.embodiment)
        self._names = self.robot.embodiment.channel_names
        self._policy = Watchdog(["policy_node"], self.robot.safety.timeout, self.awake)
        self._wiring = occasionally(self.wiring, self.awake)
        self._reported, self._last_stop = 0, ""
        self._held: Any = None
        self._counts = Counter({"limited steps": 0, "idle steps": 0, "stops": 0})
        self._reports = self.advertise(SentCommand, graph.SENT, RELIABLE)
        self._stops = self.advertise(Stop, graph.STOP, RELIABLE)
        self.listen(Stop, graph.STOP, self._on_stop, RELIABLE)
        self.listen(PolicyStatus, graph.STATUS, self._on_status, LATCHED)
        self.listen(ActionChunk, self._source, self._on_chunk, RELIABLE)
        # No one QoS both matches every publisher and gets all that each has to offer.
        for qos in (RELIABLE, LATCHED, qos_profile_sensor_data):
            subscription = self.create_subscription(
                Bool,
                self.robot.safety.emergency_stop,
                lambda message: self.emergency(message.data),
                qos,
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )
            self.resources.callback(self.destroy_subscription, subscription)

    def problem(self) -> str:
        """Why this executor cannot serve a task now, or nothing."""
        return super().problem() or self._wiring()

    def diagnose(self) -> Mapping[str, object]:
        """Interventions since configuration, and the latest stop."""
        return {**self._counts, "last stop": self._last_stop}

    def halt(self) -> None:
        """Give the task up, and brake."""
        self.stop(f"{self.get_name()} was stopped.")

    def stop(self, reason: str) -> None:
        """Give the task up, brake, and have the other nodes do the same."""
        if self.timeline.running:
            self._give_up(reason)
            self._stops.publish(
                Stop(
                    header=header(self.now()),
                    task_id=self.timeline.task,
                    node=self.get_name(),
                    reason=reason,
                )
            )

    def watch(self) -> None:
        """Stop if anything that a running plan depends on has failed. Call it at each tick."""
        if self.timeline.latest:
            due, grace = self.timeline.awaits(), self.robot.safety.timeout * SECOND
            if self._policy.silent():
                self.stop("policy_node has no heartbeat: it is dead or frozen.")
            elif problem := self.problem():
                self.stop(problem)
            elif due is not None and self.now() - self.grid.stamp(due) > grace:
                self.stop("The actions ran out before the next chunk: inference hangs or is slow.")
        if self._held:
            held, self._held = self._held, None
            self._on_chunk(held)

    def report(
        self, step: int, channels: Sequence[str], values: Floats, limited: bool, moving: bool
    ) -> None:
        """Tell the policy, once a step, what is in force during `step`."""
        if self.timeline.running and step != self._reported:
            self._reported, idle = step, self.timeline.action(step) is None
            self._counts["limited steps"] += limited
            self._counts["idle steps"] += idle and self.timeline.started(step)
            self._reports.publish(
                SentCommand(
                    header=header(self.grid.stamp(step)),
                    task_id=self.timeline.task,
                    channels=channels,
                    values=float32s(values),
                    idle=idle,
                    limited=limited,
                    moving=moving,
                )
            )

    def _give_up(self, reason: str) -> None:
        self.timeline.fail(reason)
        self.brake()
        self._counts["stops"] += 1
        self._last_stop = reason

    def _on_stop(self, stop: Any) -> None:
        if self.timeline.running and stop.task_id == self.timeline.task:
            self._give_up(stop.reason)

    def _on_status(self, status: Any) -> None:
        self._policy.hear("policy_node")
        if status.task_id != self.timeline.task:
            self.timeline.follow(status.task_id)
            self.brake()

    def _on_chunk(self, chunk: Any) -> None:
        if not self.timeline.running or chunk.task_id != self.timeline.task:
            return
        if self.awake.stalled():
            self._held = chunk  # A stop may be waiting behind it.
            return
        try:
            plan = read_plan(chunk, self.grid, self._names)
            if self.timeline.admits(plan, self.grid.index(self.now())):
                if problem := self.problem():
                    raise AbotError(problem)
                self.run(plan)
        except AbotError as error:
            self.stop(str(error))
