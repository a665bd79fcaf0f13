"""policy_node: takes tasks, and turns observations into action chunks and dreams."""

import math
import sys
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import QoSProfile
from rclpy.task import Future

from abot_core import graph, policy
from abot_core.end_effector.fit import fit_policy
from abot_core.errors import AbotError
from abot_core.grid import SECOND
from abot_core.policy import Chunk, Mode, Policy
from abot_core.pulse import Pulse
from abot_core.remote_policy import RemotePolicy, is_remote
from abot_core.sensors import header_stamp
from abot_core.timeline import Plan, read_plan
from abot_msgs.action import RunTask
from abot_msgs.msg import (
    ActionChunk,
    Dream,
    Heartbeat,
    Observation,
    PolicyStatus,
    SentCommand,
    Stop,
)
from abot_msgs.msg import Step as StepMessage
from abot_policy.dreamer import Dreamer
from abot_policy.loading import open_policy
from abot_policy.planner import Planner
from abot_policy.supervisor import Supervisor
from abot_policy.task import Outcome, Step, Task
from robot_drivers.messages import (
    LATCHED,
    RELIABLE,
    float32s,
    header,
    image_message,
    plan_message,
    read_observation,
)
from robot_drivers.robot_node import RobotNode
from robot_drivers.spin import spin

_SHOWN_STOPS = 10


class PolicyNode(RobotNode):
    """Runs one task at a time. Its status is its heartbeat."""

    def __init__(self, load: Callable[[str, Mode], Policy] = open_policy) -> None:
        super().__init__("policy_node", checkpoint="", mode="dream", overlap=True)
        # Each call into ROS gives up the interpreter, and would wait 5 ms to get it back.
        sys.setswitchinterval(0.0005)
        self._load = load
        self._task: Task | None = None
        self._stops: deque[tuple[str, str]] = deque(maxlen=_SHOWN_STOPS)
        self._figures: dict[str, object] = {}
        self._status = self.create_publisher(PolicyStatus, graph.STATUS, LATCHED)
        # It outlives every state, so that a client always gets its result.
        self._server = ActionServer(
            self, RunTask, graph.RUN_TASK, self._execute, cancel_callback=self._cancel
        )

    def connect(self) -> None:
        """Load the policy or connect to it, and refuse one that does not fit the robot."""
        if (mode := self.setting("mode")) not in ("dream", "direct"):
            raise AbotError(f"No mode '{mode}'. Valid names: dream, direct.")
        checkpoint, self._embodiment = self.setting("checkpoint"), self.robot.embodiment
        self._mode = mode
        self._chunks = self.advertise(ActionChunk, graph.CHUNK, RELIABLE)
        self._dreams = self.advertise(Dream, graph.DREAM, RELIABLE)
        # A recorder that discovers this node late still gets a task's first steps.
        kept = QoSProfile(depth=RELIABLE.depth, durability=LATCHED.durability)
        self._steps = self.advertise(StepMessage, graph.STEP, kept)
        self._stopper = self.advertise(Stop, graph.STOP, RELIABLE)
        self._dreamer = Dreamer(self.get_logger().warning)
        self.resources.callback(self._dreamer.close)
        load = partial(self._open, checkpoint, mode)
        self._planner = Planner(load, self._publish, self.now, self.setting("overlap"))
        self.resources.callback(self._planner.close)
        servers = [f"the server at {checkpoint}"] if is_remote(checkpoint) else []
        others = [*graph.driver_names(self.robot), *servers]
        self._others = Supervisor(others, self.robot.safety.timeout, self.awake)
        for server in servers:
            self.resources.callback(Pulse(checkpoint, partial(self._others.hear, server)).close)
        self.listen(Stop, graph.STOP, self._on_stop, RELIABLE)
        self.listen(Heartbeat, graph.HEARTBEAT, self._on_heartbeat, RELIABLE)
        self.listen(ActionChunk, graph.PLAN, self._on_plan, RELIABLE)
        self.listen(SentCommand, graph.SENT, self._on_report, RELIABLE)
        self.listen(Observation, graph.OBSERVATION, self._on_observation, RELIABLE)

    def problem(self) -> str:
        """Why no task can run now, or nothing."""
        return super().problem() or self._others.problem()

    def diagnose(self) -> Mapping[str, object]:
        """Latency, the age of each heartbeat, and the latest stops."""
        ages = {f"{name} heard (s)": age for name, age in self._others.watchdog.ages().items()}
        return {**self._figures, **ages, **dict(self._stops)}

    def tick(self, index: int) -> None:
        """End the task if anything that it depends on has failed."""
        if task := self._task:
            task.check(self.problem())
            if task.ending:
                self._update()

    def beat(self, problem: str) -> None:
        """Publish the status."""
        self._update()

    def halt(self) -> None:
        """End the task, which stops the executors."""
        if self._task:
            self._task.end(Outcome.FAULT, "policy_node was stopped.")
        self._update()

    def _open(self, checkpoint: str, mode: Mode) -> Policy:
        loaded = self._load(checkpoint, mode)
        if isinstance(loaded, RemotePolicy):
            self.resources.callback(loaded.close)
        return fit_policy(loaded, self.robot)

    async def _execute(self, goal: Any) -> Any:
        request = goal.request
        if goal.is_cancel_requested:
            outcome, reason, steps = Outcome.CANCELED, "The task was cancelled.", 0
        elif refusal := self._refusal(request):
            outcome, reason, steps = Outcome.FAULT, refusal, 0
        else:
            identifier = bytes(goal.goal_id.uuid).hex()
            self._task = task = Task(identifier, self._embodiment, request.timeout, self.awake)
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

    def _on_heartbeat(self, heartbeat: Any) -> None:
        self._others.hear(heartbeat.node, heartbeat.problem)
        if heartbeat.problem:
            self.tick(0)

    def _on_stop(self, stop: Any) -> None:
        if (task := self._task) and stop.task_id == task.id:
            task.end(Outcome.FAULT, stop.reason)
            self._update(announce=False)

    def _on_plan(self, message: Any) -> None:
        if (task := self._task) and message.task_id == task.id:
            plan = read_plan(message, self.grid, self._embodiment.channel_names)
            self._planner.checked(task, plan)

    def _on_report(self, report: Any) -> None:
        if (task := self._task) and report.task_id == task.id:
            sent = dict(zip(report.channels, report.values, strict=False))
            index = self.grid.index(header_stamp(report))
            self._submit(task, task.report(index, sent, report.moving))

    def _on_observation(self, message: Any) -> None:
        if (task := self._task) and (task.steps or not self.problem()):
            index = self.grid.index(header_stamp(message))
            self._submit(task, task.observe(index, read_observation(message)))

    def _submit(self, task: Task, steps: list[Step]) -> None:
        for step in steps:
            self._planner.submit(task, step)
            feedback = RunTask.Feedback(steps=step.number + 1, inference_time=task.inference_time)
            given = StepMessage(
                header=header(self.grid.stamp(step.index)),
                task_id=task.id,
                number=step.number,
                observed=header(self.grid.stamp(step.index + step.late)).stamp,
                executed=float32s(step.executed),
            )
            self._steps.publish(given)
            feedback.stamp = given.header.stamp
            if (progress := task.progress) is not None:
                feedback.progress = float(progress)
            self._goal.publish_feedback(feedback)
        if task.ending:
            self._update()

    def _update(self, announce: bool = True) -> None:
        """Let go of a task that has ended, and publish the status."""
        status = PolicyStatus(header=header(self.now()))
        status.state = PolicyStatus.IDLE if self.active else PolicyStatus.INACTIVE
        task, ending = self._task, self._task and self._task.ending
        if task and not ending:
            status.state = PolicyStatus.RUNNING if task.steps else PolicyStatus.PREPARING
            status.task_id, status.instruction = task.id, self._goal.request.instruction
            status.seed, status.mode = self._goal.request.seed, self._mode
        status.ending = ending[1] if ending else ""
        fault = ending[1] if ending and ending[0] == Outcome.FAULT else ""
        if task and fault and announce:
            stop = Stop(header=status.header, task_id=task.id, node=self.get_name(), reason=fault)
            self._stopper.publish(stop)
        self._status.publish(status)
        if ending:
            self._task = None
            self._ended.set_result(ending)
        if fault:
            self._stops.append((f"stop at {self.now() / SECOND:.3f}", fault))
            self.publish_diagnostics()

    def _publish(self, plan: Plan, chunk: Chunk, seconds: float) -> None:
        """Called on the planner's thread."""
        message = plan_message(plan, self.grid, self._embodiment.channel_names)
        latency = (self.now() - self.grid.stamp(plan.observed)) / SECOND
        message.inference_time, message.latency = seconds, latency
        self._chunks.publish(message)
        self._figures = {
            "inference (s)": seconds,
            "observation to chunk (s)": latency,
            "committed steps": plan.committed,
            "pacing": "step by step" if plan.rests else "overlapped",
        }
        if chunk.dream and self._dreams.get_subscription_count():
            self._dreamer.offer(partial(self._publish_dream, plan, chunk.dream))

    def _publish_dream(self, plan: Plan, dream: policy.Dream) -> None:
        """Called on the dreamer's thread."""
        images = [
            image_message(frame, self.grid.stamp(plan.start + ahead), camera)
            for camera, frames in dream.decode().items()
            for ahead, frame in zip(dream.steps, frames, strict=True)
        ]
        observed = header(self.grid.stamp(plan.observed))
        self._dreams.publish(Dream(header=observed, task_id=plan.task, images=images))


if __name__ == "__main__":
    spin(PolicyNode)
