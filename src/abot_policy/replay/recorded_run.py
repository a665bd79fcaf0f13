"""The tasks in a bag that was recorded while a policy ran, with exactly the policy's inputs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from abot_core import graph
from abot_core.bags.reader import Bag
from abot_core.embodiment import Embodiment, Floats
from abot_core.errors import AbotError
from abot_core.grid import SECOND, Grid
from abot_core.images import decode_image
from abot_core.policy import Mode, Observation
from abot_core.sensors import header_stamp
from abot_core.timeline import read_plan
from abot_policy.replay.interventions import Interventions
from abot_policy.replay.recording import Episode, Findings, Frame, RecordedChunk, require_length

_TYPES = {
    graph.OBSERVATION: "Observation",
    graph.STATUS: "PolicyStatus",
    graph.STEP: "Step",
    graph.CHUNK: "ActionChunk",
    graph.SENT: "SentCommand",
    graph.STOP: "Stop",
}


def recorded_mode(bag: Bag) -> Mode:
    """The mode of the first task in a policy's run."""
    statuses = (status for _, _, status in bag.messages([_find(bag, graph.STATUS)]))
    return "direct" if next((s.mode for s in statuses if s.task_id), "") == "direct" else "dream"


def _find(bag: Bag, name: str) -> str:
    return bag.find(name, f"abot_msgs/msg/{_TYPES[name]}")


@dataclass(frozen=True)
class _Step:
    stamp: int
    observed: int
    executed: Floats


@dataclass
class _Task:
    interventions: Interventions
    episode: Episode | None = None
    steps: dict[int, _Step] = field(default_factory=dict)
    """By number."""
    chunks: dict[int, RecordedChunk] = field(default_factory=dict)
    """By stamp."""


class RecordedRun:
    """Implements `Recording`. The small messages are read first, and the images then streamed.

    An `instruction` replaces that of every task.
    """

    def __init__(self, bag: Bag, embodiment: Embodiment, instruction: str = "") -> None:
        self._bag, self._embodiment, self._grid = bag, embodiment, Grid(embodiment.rate)
        self._observations, self.findings = _find(bag, graph.OBSERVATION), Findings()
        self.steps = bag.topics[_find(bag, graph.STEP)].count
        require_length(self.steps)
        self._tasks = self._read()
        for episode, _ in self._tasks:
            episode.instruction = instruction or episode.instruction
        if not bag.finished:
            self.findings.notes.append("The recorder did not finish. The bag is read to the cut.")

    def frames(self) -> Iterator[Frame]:
        """Every step in order of time."""
        messages = (message for _, _, message in self._bag.messages([self._observations]))
        message, lost = next(messages, None), 0
        for episode, task in self._tasks:
            first, step = min(task.steps), None
            for number in range(first, max(task.steps) + 1):
                whole = number in task.steps
                step = task.steps[number] if whole or not step else self._after(step)
                while message is not None and header_stamp(message) < step.observed:
                    message = next(messages, None)
                if message is None:  # The recorder ended between a step and its observation.
                    break
                lost += not whole or header_stamp(message) != step.observed
                images = {image.header.frame_id: decode_image(image) for image in message.images}
                seen = Observation(images, np.array(message.state, np.float32))
                action = task.steps[number + 1].executed if number + 1 in task.steps else None
                chunk = task.chunks.get(step.stamp)
                yield Frame(episode, number - first, step.stamp, seen, step.executed, action, chunk)
        if lost:
            self.findings.notes.append(
                f"The bag lacks the inputs of {lost} of its steps. The nearest stand in, "
                "so the chunks after them can differ from the recorded ones."
            )

    def _after(self, step: _Step) -> _Step:
        stamp = self._grid.stamp(self._grid.index(step.stamp) + 1)
        return replace(step, stamp=stamp, observed=stamp)

    def _read(self) -> list[tuple[Episode, _Task]]:
        tasks = defaultdict[str, _Task](lambda: _Task(Interventions(self._embodiment)))
        names = (name for name in _TYPES if name != graph.OBSERVATION and self._bag.has(name))
        topics = {_find(self._bag, name): name for name in names}
        latest = None
        for topic, _, message in self._bag.messages(list(topics)):
            name, task = topics[topic], tasks[message.task_id]
            if name == graph.STATUS and message.task_id:
                latest = task.episode = task.episode or Episode(message.instruction, message.seed)
            elif name == graph.STATUS and latest:
                latest.ending, latest = message.ending, None
            elif name == graph.STEP:
                observed = message.observed.sec * SECOND + message.observed.nanosec
                executed = np.array(message.executed, np.float32)
                task.steps[message.number] = _Step(header_stamp(message), observed, executed)
            elif name == graph.CHUNK:
                task.chunks[header_stamp(message)] = chunk = self._chunk(message)
                task.interventions.add_plan(chunk.plan)
            elif name == graph.SENT:
                task.interventions.add_sent(message)
            elif name == graph.STOP:
                task.interventions.add_stop(message)
        for task in tasks.values():
            self.findings.interventions += task.interventions.found()
        whole = [(t.episode, t) for t in tasks.values() if self._usable(t) and t.episode]
        return sorted(whole, key=lambda pair: pair[1].steps[min(pair[1].steps)].stamp)

    def _chunk(self, message: Any) -> RecordedChunk:
        names = self._embodiment.channel_names
        if list(message.channels) != names:
            raise AbotError(
                f"The bag's robot has the channels {', '.join(message.channels)}. "
                f"'{self._embodiment.name}' has {', '.join(names)}."
            )
        plan = read_plan(message, self._grid, names)
        return RecordedChunk(plan, message.inference_time, message.latency)

    def _usable(self, task: _Task) -> bool:
        """Check a task's rate, and let one whose start is missing begin at its first chunk."""
        stamps = sorted({step.stamp for step in task.steps.values()})
        period = min((b - a for a, b in pairwise(stamps)), default=self._grid.dt * SECOND) / SECOND
        rests = any(chunk.plan.rests for chunk in task.chunks.values())
        if period < self._grid.dt - 1e-6 or (period > self._grid.dt + 1e-6 and not rests):
            name, rate = self._embodiment.name, self._embodiment.rate
            raise AbotError(f"The bag's policy ran at {1 / period:g} Hz. '{name}': {rate:g} Hz.")
        if task.steps and not task.episode:
            self.findings.notes.append("A task was left out, as the bag lacks its instruction.")
        elif task.steps and task.episode:
            task.episode.rests = rests
            if 0 not in task.steps:
                begin = min(task.chunks.keys() & stamps, default=stamps[0])
                task.steps = {n: step for n, step in task.steps.items() if step.stamp >= begin}
                self.findings.notes.append(
                    "The recording began during a task, whose chunks therefore differ."
                )
        return bool(task.steps)
