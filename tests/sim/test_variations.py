from contextlib import closing

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_sim.demonstration import demonstrate
from abot_sim.env import Env
from abot_sim.seeds import scene_seed
from abot_sim.tasks import TASKS
from abot_sim.variations import VARIATIONS, VariedEnv, parse_variations

CHANGES = {
    "": set(),
    "camera": {"scene"},
    "light": {"scene", "wrist"},
    "background": {"scene", "wrist"},
    "noise": {"scene", "wrist"},
    "start": {"scene", "wrist", "state"},
    "wording": {"instruction"},
}


def first(env: Env, seed: int) -> dict:
    observation, instruction = env.reset(seed)
    task = env.world.task
    props = np.append(env.world.data.body(task.cube).xpos, env.world.data.mocap_pos)
    return {
        **observation.images,
        "state": observation.state,
        "instruction": instruction,
        "props": props,
    }


def differences(a: dict, b: dict) -> set[str]:
    return {key for key in a if not np.array_equal(a[key], b[key])}


@pytest.mark.parametrize("name", ["", *VARIATIONS])
def test_a_variation_changes_its_own_part_and_depends_on_the_seed_alone(
    env: Env, name: str
) -> None:
    task = next(key for key, kind in TASKS.items() if isinstance(env.world.task, kind))
    with closing(VariedEnv(task, parse_variations(name))) as varied:
        before, _, again = first(varied, 3), first(varied, 4), first(varied, 3)
    assert differences(before, first(env, 3)) == CHANGES[name]
    assert not differences(before, again)


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_solves_a_scene_with_every_variation(task: str) -> None:
    with closing(VariedEnv(task, VARIATIONS)) as env:
        episode = demonstrate(env, scene_seed(0), disturbed_share=0)
        subjects = env.world.task.subjects
    assert all(subjects[field] in episode.instruction for field in subjects.keys() & {"cube"})
    taught = {text.format_map(subjects) for text in TASKS[task].wordings}
    assert not taught & {text.format_map(subjects) for text in TASKS[task].rewordings}
    assert episode.instruction not in taught


def test_lists_of_variations() -> None:
    assert parse_variations("noise, camera") == ("camera", "noise")
    assert parse_variations("all") == VARIATIONS
    with pytest.raises(AbotError, match=r"'fog'\. Valid names: camera"):
        parse_variations("light,fog")
