"""policy_node: takes tasks, and turns observations into action chunks and dreams."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from abot_core import graph, policy
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_core.policy import Chunk, Mode, Policy
from abot_core.robot import load_robot
from abot_core.sensors import header_stamp
from abot_msgs.action import RunTask
from abot_msgs.msg import ActionChunk, Dream, Observation, PolicyStatus, SentCommand
from abot_policy.dreamer import Dreamer
from abot_policy.loading import open_policy
from abot_policy.planner import Planner
from abot_policy.task import SILENCE, Outcome, Step, Task
from robot_drivers.managed_node import ManagedNode
from robot_drivers.messages import (
    LATCHED,
    RELIABLE,
    float32s,
    header,
    image_message,
    read_observation,
)
from robot_drivers.spin import spin

_open = partial(open_policy, deadline=SILENCE)


class PolicyNode(ManagedNode):
    """Runs one task at a time."""

    def __init__(self, load: Callable[[str, Mode], Policy] = _open) -> None:
        super().__init__("policy_node", robot="", checkpoint="", mode="dream")
        self._load = load
        self._task: Task | None = None
        self._status = self.create_publisher(PolicyStatus, graph.STATUS, LATCHED)
        # It outlives every state, so that a client always gets its result.
        self._server = ActionServer(
            self, RunTask, graph.RUN_TASK, self._execute, cancel_callback=self._cancel
        )

    def configure(self) -> None:
        """Load the policy or connect to it, and refuse one that does not fit the robot."""
        if (mode := self.setting("mode")) not in ("dream", "direct"):
            raise AbotError(f"No mode '{mode}'. Valid names: dream, direct.")
        self._embodiment = load_robot(self.setting("robot")).embodiment
        self._grid = Grid(self._embodiment.rate)
        self._chunks = self.advertise(ActionChunk, graph.CHUNK, RELIABLE)
        self._dreams = self.advertise(Dream, graph.DREAM, RELIABLE)
        self._dreamer = Dreamer(self.get_logger().warning)
        self.resources.callback(self._dreamer.close)
        load = partial(self._load, self.setting("checkpoint"), mode)
        self._planner = Planner(load, self._publish)
        self.resources.callback(self._planner.close)
        self._planner.policy.embodiment.require_fit(self._embodiment)
        self.listen(SentCommand, graph.SENT, self._on_report, RELIABLE)
        self.listen(Observation, graph.OBSERVATION, self._on_observation, RELIABLE)
        self.every(self._grid, lambda _: self._update())

    def halt(self) -> None:
        """End the task, which stops the executors."""
        if self._task:
            self._task.end(Outcome.FAULT, "policy_node was stopped.")
        self._update()

    async def _execute(self, goal: Any) -> Any:
        request = goal.request
        if goal.is_cancel_requested:
            outcome, reason, steps = Outcome.CANCELED, "The task was cancelled.", 0
        elif refusal := self._refusal(request):
            outcome, reason, steps = Outcome.FAULT, refusal, 0
        else:
            identifier = bytes(goal.goal_id.uuid).hex()
            self._task = task = Task(identifier, self._embodiment, request.timeout)
            self._goal, self._ended = goal, Future()
            self._planner.start(task, request.instruction, request.seed)
            self._update()
            outcome, reason = await self._ended
            steps = task.steps
        if goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        self.get_logger().info(f'"{request.instruction}" ended after {steps} steps. {reason}')
        code = getattr(RunTask.Result, outcome.name)
        return RunTask.Result(outcome=code, reason=reason, steps=steps)

    def _refusal(self, request: Any) -> str:
        if not self.active:
            return "policy_node is not active."
        if self._task:
            return "Another task is running. Cancel it first."
        if not request.instruction.strip():
            return "The instruction is empty."
        if not 0 < request.timeout < math.inf:
            return "The timeout must be a positive number of seconds."
        return ""

    def _cancel(self, goal: Any) -> Any:
        if self._task and goal == self._goal:
            self._task.end(Outcome.CANCELED, "The task was cancelled.")
            self._update()
        return CancelResponse.ACCEPT

    def _on_report(self, report: Any) -> None:
        if (task := self._task) and report.task_id == task.id:
            if report.fault:
                task.end(Outcome.FAULT, report.fault)
            sent = dict(zip(report.channels, report.values, strict=False))
            self._submit(task, task.report(self._grid.index(header_stamp(report)), sent))

    def _on_observation(self, message: Any) -> None:
        if task := self._task:
            index = self._grid.index(header_stamp(message))
            self._submit(task, task.observe(index, read_observation(message)))

    def _submit(self, task: Task, steps: list[Step]) -> None:
        for step in steps:
            self._planner.submit(task, step)
            feedback = RunTask.Feedback(steps=step.number + 1, inference_time=task.inference_time)
            feedback.stamp = header(self._grid.stamp(step.index)).stamp
            self._goal.publish_feedback(feedback)
        if task.ending:
            self._update()

    def _update(self) -> None:
        """Let go of a task that has ended, and publish the status."""
        status = PolicyStatus(header=header(self.now()))
        status.state = PolicyStatus.IDLE if self.active else PolicyStatus.INACTIVE
        if task := self._task:
            task.check()
            if task.ending:
                self._task = None
                self._ended.set_result(task.ending)
            else:
                status.state = PolicyStatus.RUNNING if task.steps else PolicyStatus.PREPARING
                status.task_id, status.instruction = task.id, self._goal.request.instruction
        self._status.publish(status)

    def _publish(self, task: Task, index: int, chunk: Chunk) -> None:
        """Called on the planner's thread."""
        common = {"header": header(self._grid.stamp(index)), "task_id": task.id}
        channels, actions = self._embodiment.channel_names, float32s(chunk.actions)
        self._chunks.publish(ActionChunk(channels=channels, actions=actions, **common))
        if chunk.dream and self._dreams.get_subscription_count():
            self._dreamer.offer(partial(self._publish_dream, index, chunk.dream, common))

    def _publish_dream(self, index: int, dream: policy.Dream, common: dict[str, Any]) -> None:
        """Called on the dreamer's thread."""
        images = [
            image_message(frame, self._grid.stamp(index + ahead), camera)
            for camera, frames in dream.decode().items()
            for ahead, frame in zip(dream.steps, frames, strict=True)
        ]
        self._dreams.publish(Dream(images=images, **common))


if __name__ == "__main__":
    spin(PolicyNode)
