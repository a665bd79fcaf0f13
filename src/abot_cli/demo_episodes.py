"""Runs episodes on a simulated graph from outside: sets the scene, sends the task, and judges."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from abot_cli.demo_video import Footage
from abot_core import graph
from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_msgs.action import RunTask
from abot_msgs.msg import ActionChunk, Dream, Observation, Referee, Step
from abot_msgs.srv import ResetScene
from abot_policy.task_client import TaskClient
from abot_sim.tasks import find_task
from robot_drivers.messages import RELIABLE


@dataclass(frozen=True)
class EpisodeResult:
    """The referee's verdict on the scene of `seed`, in figures and in words."""

    seed: int
    instruction: str
    success: bool
    stages_done: int
    steps: int
    verdict: str


class DemoEpisodes:
    """The only user of the simulator's reset and referee."""

    def __init__(self, client: TaskClient, task: str) -> None:
        self._client = client
        self._task = find_task(task)
        self._rate = load_robot(self._task.robot).rate
        self._referee: Any = None
        self._heard: tuple[list[Any], ...] = [], [], [], []
        node = client.node
        self._reset = node.create_client(ResetScene, graph.SIM_RESET)
        node.create_subscription(Referee, graph.SIM_REFEREE, self._on_referee, RELIABLE)
        kinds = Observation, Step, ActionChunk, Dream
        topics = graph.OBSERVATION, graph.STEP, graph.CHUNK, graph.DREAM
        for kind, topic, heard in zip(kinds, topics, self._heard, strict=True):
            node.create_subscription(kind, topic, heard.append, RELIABLE)

    def prepare(self, seed: int) -> str:
        """Wait for the robot to rest, set the scene of `seed`, and return its instruction."""
        while True:
            self._expect(self._reset.service_is_ready)
            answer = self._reset.call_async(ResetScene.Request(seed=seed))
            self._expect(answer.done)
            if answer.result().done:
                break
            self._client.wait(lambda: False, 0.1)
        self._referee = None
        self._expect(lambda: self._referee and self._referee.seed == seed and not self._decided())
        return str(answer.result().instruction)

    def run(self, instruction: str, progress: Callable[[int], None]) -> EpisodeResult:
        """Run the task until the referee decides or its time is up. `progress` gets the steps."""
        for heard in self._heard:
            heard.clear()
        client, shown = self._client, 0

        def decided() -> bool:
            nonlocal shown
            if client.feedback.steps >= shown + 5:
                progress(shown := client.feedback.steps)
            return self._decided()

        client.start(instruction, self._task.max_steps / self._rate, self._referee.seed)
        result = client.follow(stop=decided)
        if result.outcome == RunTask.Result.FAULT and not result.steps:
            raise AbotError(result.reason)
        progress(result.steps)
        referee, seconds = self._referee, result.steps / self._rate
        if referee.success:
            verdict = f"Succeeded in {seconds:.1f} s."
        else:
            why = "A cube was dropped or misplaced." if referee.failed else result.reason
            verdict = f"Failed at the stage {self._task.stages[referee.stages_done]}. {why}"
        return EpisodeResult(
            referee.seed, instruction, referee.success, referee.stages_done, result.steps, verdict
        )

    def footage(self, result: EpisodeResult) -> Footage:
        """The frames of the episode that has just run. A later dream replaces an earlier one."""
        footage = Footage(result.instruction, result.verdict)
        footage.take(self._rate, *self._heard)
        return footage

    def _decided(self) -> bool:
        return bool(self._referee.success or self._referee.failed)

    def _on_referee(self, message: Any) -> None:
        self._referee = message

    def _expect(self, done: Callable[[], object]) -> None:
        if not self._client.wait(done, seconds=30):
            raise AbotError("sim_robot does not answer.")
