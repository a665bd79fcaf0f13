"""replay_node: reruns a bag in time for RViz, writes the report, and ends."""

import sys
from collections import deque
from pathlib import Path
from typing import Any, cast

import rclpy
from rclpy.signals import SignalHandlerOptions

from abot_core.bags import actions
from abot_core.bags.marks import Marking
from abot_core.bags.options import Conversion
from abot_core.errors import AbotError
from abot_core.policy import Mode
from abot_core.yaml_file import validate
from abot_policy.replay.opening import find_robot, open_replay
from abot_policy.replay.report import require_writable, write_report
from abot_policy.replay.screen import Screen
from abot_policy.replay.summary import summarise
from abot_policy.replay.viewer import PARAMETERS


def _replay(node: Any) -> Path:
    given = {
        n: node.declare_parameter(n, value or "").value for n, (value, _) in PARAMETERS.items()
    }
    bag, out = Path(given["bag"]).expanduser(), Path(given["out"]).expanduser()
    mode = validate(given["mode"], cast(Any, Mode), "mode") if given["mode"] else None
    source = validate(given["actions"], cast(Any, actions.Mode), "actions")
    conversion = Conversion(Marking(instruction=given["instruction"]), source)
    require_writable(out)
    with open_replay(bag, [given["checkpoint"]], given["robot"], mode, conversion) as replay:
        screen = Screen(node, find_robot(given["robot"], replay.embodiment))
        node.get_logger().info(f"Replaying {replay.recording.steps} steps.")
        deque(screen.play(replay, node.declare_parameter("viewers", 1).value), maxlen=0)
    write_report(replay, summarise(replay), bag.resolve().name, out)
    return out


def main() -> None:
    """Exits with status 1, and one line, for bad input."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("replay_node", start_parameter_services=False)
    try:
        node.get_logger().info(f"The report is {_replay(node).absolute()}")
    except (AbotError, OSError) as error:
        node.get_logger().fatal(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        node.get_logger().info("Interrupted, so no report is written.")
    finally:
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
