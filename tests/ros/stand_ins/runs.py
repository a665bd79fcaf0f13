"""A policy that any change of input shows in, and the log of its run. Nothing here needs ROS."""

import hashlib
from types import SimpleNamespace

import numpy as np
from stand_ins import recordings as rec

from abot_core.policy import Chunk, Observation, Timing

EMBODIMENT = rec.ROBOT.embodiment
NAMES = EMBODIMENT.channel_names


class Hashing:
    """Draws its actions from a hash of all that it was given. It dreams that greys rise by 20."""

    embodiment = EMBODIMENT

    def __init__(self, name="", mode="dream", timing=Timing(8, 4, 2, 4)):
        self.name, self.mode, self.timing, self.calls = name, mode, timing, []

    def reset(self, instruction, seed=0):
        self.hash = hashlib.sha256(repr((self.name, self.mode, instruction, seed)).encode())
        self.calls.append(SimpleNamespace(instruction=instruction, steps=[], committed=[]))

    def observe(self, observation, executed):
        self.images = observation.images
        self.calls[-1].steps.append((observation, executed))
        for values in (*self.images.values(), observation.state, executed):
            self.hash.update(values.tobytes())

    def act(self, committed):
        self.calls[-1].committed.append(committed)
        self.hash.update(committed.tobytes())
        shape = self.timing.horizon, len(NAMES)
        actions = np.random.default_rng(list(self.hash.digest())).random(shape, np.float32)
        actions[: len(committed)] = committed
        frames = {name: image[None] + np.uint8(20) for name, image in self.images.items()}
        dream = SimpleNamespace(steps=(4,), decode=lambda: frames)
        return Chunk(actions, dream if self.mode == "dream" else None)


def entry(index, name, kind, *fields):
    """A message of ours, in control step `index`."""
    message = rec.make(f"abot_msgs/{kind}", stamped(index), *fields)
    return rec.at(100 * index + 1, f"/robot/abot/{name}", message)


def stamped(index):
    return rec.header(rec.START + 100 * index * rec.MS)


def run(policy, indices, instruction="go", seed=0, late=None, limited=(), idle=(), stop=""):
    """The log of a task whose steps have these `indices`. A gap in them means step by step.

    `late` maps a step whose observation was lost to the one that stood in. In the `limited`
    steps the elbow is sent 0.25 less than it was asked. The prefix changes with each chunk.
    """
    task, late, rows, previous = f"task {indices[0]}", late or {}, {}, np.zeros(9, np.float32)
    rests = len(indices) <= indices[-1] - indices[0]
    log = [entry(indices[0], "status", "PolicyStatus", 3, task, instruction, seed, policy.mode, "")]
    seen = {}
    for index in sorted(set(range(indices[0], indices[-1] + 1)) - set(late)):
        pixels, images = np.full((8, 8, 3), 5 * index % 200, np.uint8), []
        for view in EMBODIMENT.views:
            images.append(rec.image(0, pixels))
            images[-1].header.frame_id = view.name
        state = np.full(9, index / 100, np.float32)
        seen[index] = Observation({view.name: pixels for view in EMBODIMENT.views}, state)
        topic, time, message = entry(index, "observation", "Observation", images, state)
        log.append((topic, time + 5 * rec.MS, message))  # The recorder may take the step first.
    policy.reset(instruction, seed)
    for number, index in enumerate(indices):
        observed = late.get(index, index)
        log.append(entry(index, "step", "Step", task, number, stamped(observed).stamp, previous))
        policy.observe(seen[observed], previous)
        if policy.timing.plans_at(number):
            count = 0 if rests else 2 + number // 4 % 3
            committed = [rows.get(number + k, previous) for k in range(count)]
            actions = policy.act(np.array(committed, np.float32).reshape(count, 9)).actions
            rows = dict(enumerate(actions := actions[:4] if rests else actions, number))
            fields = task, NAMES, 0, count, rests, actions.ravel(), 0.03, 0.05
            log.append(entry(index, "chunk", "ActionChunk", *fields))
        previous = rows[number].copy()
        previous[NAMES.index("elbow")] -= 0.25 * (index in limited)
        flags = index in idle, index in limited, True
        log.append(entry(index, "sent", "SentCommand", task, NAMES, previous, *flags))
    for node in ("arm_executor", "base_controller") if stop else ():
        log.append(entry(indices[-1] + 1, "stop", "Stop", task, node, stop))
    return [
        *log,
        entry(indices[-1] + 1, "status", "PolicyStatus", 1, "", "", 0, "", stop or "End."),
    ]
