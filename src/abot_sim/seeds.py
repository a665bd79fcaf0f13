"""Separate random streams, so that no demonstration shows an evaluation scene."""

from numpy.random import SeedSequence

from abot_core.errors import AbotError


def scene_seed(seed: int) -> SeedSequence:
    """The stream of the scene that a user asks for by number."""
    return _stream(seed, 0)


def demonstration_seed(seed: int, episode: int, attempt: int) -> SeedSequence:
    """The stream of one attempt at a demonstration."""
    return _stream(seed, 1, episode, attempt)


def variation_seed(scene: int | SeedSequence, variation: int) -> SeedSequence:
    """The stream of one variation of a scene."""
    parent = scene if isinstance(scene, SeedSequence) else scene_seed(scene)
    return SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, variation))


def _stream(seed: int, *key: int) -> SeedSequence:
    if not 0 <= seed < 2**64:
        raise AbotError(f"A seed must be between 0 and 2^64 - 1, not {seed}.")
    return SeedSequence(seed, spawn_key=key)
