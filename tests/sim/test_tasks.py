from collections.abc import Iterator

import mujoco
import numpy as np
import pytest

from abot_core.embodiment import Floats
from abot_sim.env import Env
from abot_sim.expert import Expert
from abot_sim.task import Progress


def expert_steps(env: Env, command: Floats) -> Iterator[tuple[Progress, Floats]]:
    """Progress and the last command before each step, until the episode ends."""
    expert = Expert(env.world)
    for _ in range(env.world.task.max_steps):
        progress = env.world.progress()
        yield progress, command
        if progress.success or progress.failed:
            return
        _, command = env.step(expert.act(env.world.task.situation(), command))


def start(env: Env, seed: int, target: int | None = None) -> Floats:
    return env.embodiment.hold(env.reset(seed, target)[0].state)


def lift(env: Env, seed: int) -> Floats:
    return next(c for p, c in expert_steps(env, start(env, seed)) if p.stages_done == 2)


def drop(env: Env, cube: str, position: Floats) -> Progress:
    env.world.data.joint(cube).qpos[:3] = position
    env.world.advance(0.5)
    return env.world.progress()


@pytest.mark.parametrize("target", [0, 1])
def test_the_expert_passes_every_stage_in_order(env: Env, target: int) -> None:
    for seed in range(8):
        history = [progress for progress, _ in expert_steps(env, start(env, seed, target))]
        done = [progress.stages_done for progress in history]
        assert history[-1].success
        assert done == sorted(done)
        assert set(done) == set(range(5))


def test_each_stages_target_covers_four_pixels(env: Env) -> None:
    world, task = env.world, env.world.task
    world.render()
    world.model.vis.global_.offwidth = world.model.vis.global_.offheight = 128
    with mujoco.Renderer(world.model, 64, 64) as renderer:
        renderer.enable_segmentation_rendering()

        def pixels(body: str, camera: str) -> int:
            renderer.update_scene(world.data, camera)
            geoms = renderer.render()[..., 0]
            return np.sum(world.model.geom_bodyid[geoms[geoms >= 0]] == world.model.body(body).id)

        for seed in range(6):
            for progress, _ in expert_steps(env, start(env, seed)):
                target = task.cube if progress.stages_done < 2 else task.container
                x, y, _ = task.situation().container
                if target == task.container and world.robot.base and y > 0.4 * x:
                    continue  # The base is still turning toward the bin.
                assert max(pixels(target, "scene"), pixels(target, "wrist")) >= 4
                if progress.stages_done == 1 and task.situation().tool[2] < 0.1:
                    for body in (task.cube, "left_finger", "right_finger"):
                        assert pixels(body, "wrist") >= 4


def test_a_grasp_holds_by_friction_and_ends_when_the_gripper_opens(env: Env) -> None:
    hold = env.embodiment.hold(lift(env, 1))
    for _ in range(env.world.task.max_steps):
        env.step(hold)
    now = env.world.task.situation()
    assert now.gripped
    assert now.cube[2] > 0.04
    hold[-1] = 0.055
    for _ in range(6):
        _, command = env.step(hold)
    assert env.world.task.situation().cube[2] == pytest.approx(0.025, abs=0.002)
    assert list(expert_steps(env, command))[-1][0].success


def test_the_expert_puts_down_the_wrong_cube(env: Env) -> None:
    command, task = lift(env, 2), env.world.task
    task.cube, task.other = task.other, task.cube
    assert list(expert_steps(env, command))[-1][0].success


def test_only_the_named_cube_in_the_named_container_succeeds(env: Env) -> None:
    task = env.world.task
    for container in task.containers:
        for cube in ("cube_0", "cube_1"):
            env.reset(0, target=0)
            result = drop(env, cube, env.world.data.body(container).xpos + np.array([0, 0, 0.2]))
            named, right = cube == task.cube, container == task.container
            assert (result.success, result.failed) == (named and right, named != right)


def test_the_named_cube_on_the_floor_fails(fetch: Env) -> None:
    fetch.reset(0)
    assert drop(fetch, fetch.world.task.cube, np.array([-1, 0, 0.1])) == Progress(failed=True)
