"""Times each fault from its cause to the start of braking, with sim_mobile's default settings.

The base turns and the arm swings at steady speeds. The base brakes when a slower Twist arrives,
and the arm when the trajectory that has arrived begins its last slowing down.
"""

import argparse
import json
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import numpy as np
from ros_rig import private_graph, start, taken_from

from abot_cli.processes import spawn, stop
from abot_cli.running_graph import RunningGraph
from abot_core.errors import AbotError
from abot_core.graph import Scene, describe_graph

KILLED = {f"{name} killed": name for name in ("policy_node", "arm_executor", "base_controller")}
FAULTS = ("camera", "joints", "server frozen", "emergency stop", "cancel", *KILLED)
MS = 1_000_000


class Rig:
    """A graph with a scripted policy on a server."""

    def __init__(self, stack: ExitStack) -> None:
        command = [sys.executable, "-m", "scripted.policy", "sim_mobile"]
        self.stack, self.server = stack, spawn(command, subprocess.PIPE)
        stack.callback(stop, [self.server])
        url = self.server.stdout.readline().decode().strip()
        nodes = describe_graph("sim_mobile", url, scene=Scene("fetch"))
        self.nodes = taken_from(nodes, sim_robot="scripted")
        graph, self.probe = start(stack, self.nodes)
        self.processes = graph.processes

    def trial(self, fault: str, wait: float) -> dict[str, float]:
        """Milliseconds to braking, for each executor that is left alive."""
        from scripted.probe import ready

        probe, client = ready(self.probe), self.probe.client
        client.start("steady", 600)
        probe.until(probe.moving)
        client.wait(lambda: False, wait)
        began = self._cause(fault)
        client.wait(lambda: False, 1.2)
        delays = {"base": self._base_brakes(began), "arm": self._arm_brakes(began)}
        delays.pop({"arm_executor killed": "arm", "base_controller killed": "base"}.get(fault), 0)
        assert not any(probe.seen["arm"][-1].points[-1].velocities)
        self._mend(fault)
        return delays

    def _cause(self, fault: str) -> int:
        began = time.time_ns()
        if fault in KILLED:
            (process := self.processes.pop(KILLED[fault])).kill()
            self.stack.callback(stop, [process])
        elif fault == "server frozen":
            self.server.send_signal(signal.SIGSTOP)
        elif fault == "emergency stop":
            self.probe.press()
        elif fault == "cancel":
            self.probe.client.follow(stop=lambda: True)
        else:
            self.probe.fault(fault)
        return began

    def _mend(self, fault: str) -> None:
        from abot_policy.arm_client import reset_emergency_stop

        client = self.probe.client
        self.server.send_signal(signal.SIGCONT)
        self.probe.fault("")
        if fault == "emergency stop":
            self.probe.press(False)
            client.wait(lambda: False, 0.1)
            reset_emergency_stop(client)
        if name := KILLED.get(fault):
            node = next(node for node in self.nodes if node.name == name)
            manager = replace(self.nodes[-1], parameters={"nodes": [name]})
            again = self.stack.enter_context(closing(RunningGraph([node, manager])))
            self.probe.until(lambda: any("All nodes are active" in line for line in again.log))
            stop([again.processes["lifecycle_manager"]])
            self.processes[name] = again.processes[name]
            with suppress(AbotError):
                client.connect(10)

    def _base_brakes(self, began: int) -> float:
        arrived, turn = np.array(self.probe.arrived["twist"]), self.probe.twists()[:, 1]
        assert turn[arrived < began][-1] > 0.99, "The base was not at speed."
        slower = arrived[(arrived > began) & (turn < 0.999)]
        return (slower[0] - began) / MS if len(slower) else np.inf

    def _arm_brakes(self, began: int) -> float:
        from scripted.probe import motion_of

        motion = motion_of(self.probe.seen["arm"][-1])
        times = range(began, began + 2000 * MS, MS)
        at_speed = [time for time in times if abs(motion.at(time)[1][0]) > 0.395]
        return (max(self.probe.arrived["arm"][-1], *at_speed[-1:], began) - began) / MS


def main() -> None:
    """Print the median and the worst delay (ms) of each fault."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--fault", choices=FAULTS, action="append")
    options, rng = parser.parse_args(), random.Random(100_000)
    for fault in options.fault or FAULTS:
        with private_graph() as stack:
            rig = Rig(stack)
            trials = [rig.trial(fault, rng.uniform(0, 0.8)) for _ in range(options.trials)]
        delays = {part: [trial[part] for trial in trials] for part in trials[0]}
        figures = {
            p: [round(float(f(d)), 1) for f in (np.median, np.max)] for p, d in delays.items()
        }
        print(json.dumps({"fault": fault, "trials": len(trials), **figures}), flush=True)


if __name__ == "__main__":
    main()
