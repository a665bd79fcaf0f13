"""Records the scripted expert through ROS, on simulated time."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.processes import deferred_interrupts
from abot_cli.running_graph import RunningGraph
from abot_core.bags.writer import require_room
from abot_core.errors import AbotError
from abot_core.graph import describe_recorder
from abot_sim.tasks import find_task
from abot_sim.workers import run_episodes
from abot_sim.world import World

_PATIENCE = 120.0


def collect_bags(
    task: str, episodes: int, seed: int, out: Path, workers: int, progress: Callable[[int], None]
) -> Path:
    """Record the episodes of `abot_sim.collect` in one bag under `out`, and return the bag.

    An interrupt lets the running episode end. `progress` gets the number of episodes so far.
    """
    require_room(out)
    robot, bag = find_task(task).robot, out / f"{task}_{seed}"
    provide_interfaces()
    from abot_policy.task_client import Client
    from robot_drivers.sim_expert import Rehearser
    from robot_drivers.sim_lockstep import SimLockstep

    with ExitStack() as stack:
        interrupt = stack.enter_context(deferred_interrupts())
        rehearsals = run_episodes(partial(Rehearser, task, seed), episodes, workers)
        stack.enter_context(closing(rehearsals))
        world = stack.enter_context(closing(World(task)))
        stack.enter_context(private_network())
        recorder = describe_recorder(robot, bag, required=True, lockstep=True)
        graph = stack.enter_context(closing(RunningGraph([recorder])))
        client = stack.enter_context(closing(Client(graph.check)))

        def wait(done: Callable[[], object]) -> None:
            if not client.wait(done, _PATIENCE):
                raise AbotError(f"recorder_node has not answered for {_PATIENCE:g} s.")

        sim = SimLockstep(client.node, world, wait)
        sim.connect()
        for done, rehearsal in enumerate(rehearsals, 1):
            interrupt()
            sim.perform(rehearsal)
            progress(done)
        graph.finish()
    return bag
