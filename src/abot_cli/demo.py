"""The demo: the whole ROS graph on the simulated robot, for a number of episodes."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from abot_cli.demo_video import DemoVideo
from abot_cli.interfaces import provide_interfaces
from abot_cli.network import private_network
from abot_cli.output import progress_bar
from abot_cli.processes import deferred_interrupts
from abot_cli.running_graph import RunningGraph
from abot_core.graph import NodeSpec
from abot_core.robot import load_robot
from abot_sim.tasks import find_task


def run_demo(nodes: Sequence[NodeSpec], task: str, seeds: range, video: Path) -> dict[str, Any]:
    """Run the scene of each seed on the graph `nodes`, write `video`, and sum the episodes up."""
    kind = find_task(task)
    provide_interfaces()
    from abot_cli.demo_episodes import DemoEpisodes
    from abot_policy.task_client import TaskClient

    results = []
    with ExitStack() as stack:
        interrupt = stack.enter_context(deferred_interrupts())
        film = stack.enter_context(closing(DemoVideo(video, load_robot(kind.robot).embodiment)))
        stack.enter_context(private_network())
        print(f"Starting {', '.join(node.name for node in nodes)}.", file=sys.stderr)
        graph = stack.enter_context(closing(RunningGraph(nodes)))
        client = stack.enter_context(closing(TaskClient(interrupt, graph.check)))
        episodes = DemoEpisodes(client, task)
        client.connect()
        for number, seed in enumerate(seeds, start=1):
            instruction = episodes.prepare(seed)
            print(
                f'Episode {number} of {len(seeds)}, scene {seed}: "{instruction}"', file=sys.stderr
            )
            with progress_bar("Steps", kind.max_steps) as progress:
                results.append(episodes.run(instruction, progress))
            print(results[-1].verdict, file=sys.stderr)
            film.add(episodes.footage(results[-1]))
        graph.finish()
    return {
        "episodes": len(results),
        "success_rate": sum(result.success for result in results) / len(results),
        "video": str(video),
        "results": [asdict(result) for result in results],
    }
