"""The tasks, one to a file. A new one subclasses `Task` or a family of it, and is listed here."""

from typing import Any

from abot_core.errors import AbotError
from abot_sim.task import Task
from abot_sim.tasks.fetch import Fetch
from abot_sim.tasks.find_again import FindAgain
from abot_sim.tasks.pick_place import PickPlace
from abot_sim.tasks.press_count import PressCount
from abot_sim.tasks.put_back import PutBack

TASKS: dict[str, type[Task[Any]]] = {
    "fetch": Fetch,
    "pick_place": PickPlace,
    "put_back": PutBack,
    "press_count": PressCount,
    "find_again": FindAgain,
}


def find_task(name: str) -> type[Task[Any]]:
    """The task called `name`."""
    if name not in TASKS:
        raise AbotError(f"No task '{name}'. Valid names: {', '.join(TASKS)}.")
    return TASKS[name]
