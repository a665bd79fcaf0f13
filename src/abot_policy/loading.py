"""Turns a checkpoint argument into a policy. Only a local one imports torch."""

from abot_core.policy import Mode, Policy
from abot_core.remote_policy import RemotePolicy, is_remote
from abot_policy.task import PREPARATION


def open_policy(checkpoint: str, mode: Mode, deadline: float = PREPARATION) -> Policy:
    """Load a checkpoint, or connect to ws://HOST:PORT, which gets `deadline` seconds a chunk."""
    if is_remote(checkpoint):
        return RemotePolicy(checkpoint, mode, deadline)
    from abot_wam.policy import load_policy

    return load_policy(checkpoint, mode)
