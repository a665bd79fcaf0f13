"""Runs the scripted expert for one episode and records it."""

import numpy as np
from numpy.random import SeedSequence

from abot_core.dataset import Episode
from abot_core.embodiment import Floats
from abot_sim.disturbance import DISTURBED_SHARE, Demonstrator
from abot_sim.env import Env
from abot_sim.expert import Expert

STEPS_AFTER_SUCCESS = 8


def demonstrate(
    env: Env, seed: SeedSequence, disturbed_share: float = DISTURBED_SHARE
) -> Episode | None:
    """One episode, or None if it failed. `disturbed_share` is the chance that it has bursts."""
    world = env.world
    observation, instruction = env.reset(seed)
    rng = np.random.Generator(np.random.PCG64(seed).jumped())
    demonstrator = Demonstrator(Expert(world), env.embodiment, rng, rng.random() < disturbed_share)
    command = env.embodiment.hold(observation.state)
    observations, clean = [], []
    actions: list[Floats] = []
    remaining = STEPS_AFTER_SUCCESS
    while remaining:
        progress = world.progress()
        if progress.success:
            remaining -= 1
        elif progress.failed or len(actions) >= world.task.max_steps:
            return None
        action, own = demonstrator.act(world.task.situation(), command)
        observations.append(observation)
        observation, command = env.step(action)
        actions.append(command)
        clean.append(own)
    return Episode(
        instruction=instruction,
        images={
            name: np.stack([o.images[name] for o in observations]) for name in observation.images
        },
        state=np.stack([o.state for o in observations]),
        action=np.stack(actions),
        expert=np.array(clean),
    )
