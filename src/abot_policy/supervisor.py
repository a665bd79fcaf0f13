"""policy_node's view of the other nodes and of the server."""

from collections.abc import Sequence

from abot_core.watchdog import Clock, Watchdog


class Supervisor:
    """Follows the heartbeats of `names`, each of which may come with a problem."""

    def __init__(self, names: Sequence[str], timeout: float, clock: Clock) -> None:
        self.watchdog = Watchdog(names, timeout, clock)
        self._problems = dict.fromkeys(names, "")

    def hear(self, name: str, problem: str = "") -> None:
        """Take a heartbeat. Any thread may call this."""
        if name in self._problems:
            self.watchdog.hear(name)
            self._problems[name] = problem

    def problem(self) -> str:
        """Why no task can run, or nothing."""
        if silent := self.watchdog.silent():
            return f"No heartbeat from {', '.join(silent)}: dead, frozen or out of reach."
        return next(filter(None, self._problems.values()), "")
