"""Turns a checkpoint argument into a policy. Only a local one imports torch."""

from typing import Literal

from abot_core.policy import Policy
from abot_core.remote_policy import RemotePolicy, is_remote

Mode = Literal["dream", "direct"]


def open_policy(checkpoint: str, mode: Mode, deadline: float) -> Policy:
    """Connect to ws://HOST:PORT, which gets `deadline` seconds a chunk, or load a checkpoint."""
    if is_remote(checkpoint):
        return RemotePolicy(checkpoint, mode, deadline)
    from abot_wam.policy import load_policy

    return load_policy(checkpoint, mode)
