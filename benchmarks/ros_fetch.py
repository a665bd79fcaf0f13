"""`fetch` through the ROS graph in real time: success, time, idle steps and stops."""

import argparse
import json
import statistics
import time
from collections import Counter

from ros_rig import private_graph, start, taken_from

from abot_core.graph import Scene, describe_graph
from abot_sim.tasks import Fetch


def main() -> None:
    """Print one line for each episode, and then the summary."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--seed", type=int, default=100_000)
    parser.add_argument("--delay", type=float, default=0.0, help="Seconds added to each chunk.")
    parser.add_argument("--mode", choices=("dream", "direct"), default="dream")
    parser.add_argument("--step-by-step", action="store_true")
    parser.add_argument("--expert", action="store_true", help="Play the expert's actions instead.")
    options = parser.parse_args()
    if options.step_by_step:
        Fetch.max_steps *= 4  # The limit is one of time, and pauses count.
    checkpoint = "expert" if options.expert else str(options.delay)
    nodes = describe_graph(
        "sim_mobile", checkpoint, options.mode, Scene("fetch"), overlap=not options.step_by_step
    )
    with private_graph() as stack:
        from abot_cli.demo_episodes import DemoEpisodes

        _, probe = start(stack, taken_from(nodes, policy_node="fetch_policies"))
        episodes, seconds, idle, failures = DemoEpisodes(probe.client, "fetch"), [], 0, Counter()
        committed = Counter()
        for seed in range(options.seed, options.seed + options.episodes):
            instruction = episodes.prepare(seed)
            probe.forget()
            began = time.monotonic()
            result = episodes.run(instruction, lambda _: None)
            if result.success:
                seconds.append(time.monotonic() - began)
            else:
                failures[result.verdict] += 1
            idle += probe.idle_steps()
            committed.update(chunk.committed for chunk in probe.seen["chunks"])
            print(seed, result.verdict, f"Idle steps: {probe.idle_steps()}.", flush=True)
    summary = {"episodes": options.episodes, "successes": len(seconds), "idle steps": idle}
    summary |= {"mean seconds": statistics.mean(seconds), "chunks by prefix": committed}
    print(json.dumps({**summary, "failures": failures}))


if __name__ == "__main__":
    main()
