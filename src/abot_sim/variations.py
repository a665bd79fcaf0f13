"""Changes that no demonstration shows, to test a policy's robustness as LIBERO-Plus does."""

from collections.abc import Collection
from dataclasses import replace

import mujoco
import numpy as np
from numpy.random import SeedSequence

from abot_core.embodiment import Image
from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_sim.arm import HOME
from abot_sim.env import Env
from abot_sim.seeds import variation_seed

VARIATIONS = ("camera", "light", "background", "noise", "start", "wording")


def parse_variations(text: str) -> tuple[str, ...]:
    """The names in a comma-separated list, in which `all` stands for every one."""
    names = {name.strip() for name in text.split(",")} - {""}
    if unknown := sorted(names - {"all", *VARIATIONS}):
        raise AbotError(f"No variation '{unknown[0]}'. Valid names: {', '.join(VARIATIONS)}, all.")
    return tuple(name for name in VARIATIONS if names & {name, "all"})


class VariedEnv(Env):
    """Draws each of `variations` anew for a scene, from its seed and whatever the others are.

    The props and the target are those of the same scene in `Env`.
    """

    def __init__(self, task: str, variations: Collection[str]) -> None:
        super().__init__(task)
        self._variations, model = variations, self.world.model
        camera, light = model.camera("scene"), model.vis.headlight
        self._mount = camera.pos.copy(), camera.quat.copy(), float(camera.fovy[0])
        self._light = light.ambient.copy(), light.diffuse.copy()
        self._sensor: tuple[np.random.Generator, float, float] | None = None

    def reset(self, seed: int | SeedSequence, target: int | None = None) -> tuple[Observation, str]:
        """The first observation and the instruction."""
        instruction, task = self.world.reset(seed, target), self.world.task
        for name in self._variations:
            rng = np.random.default_rng(variation_seed(seed, VARIATIONS.index(name)))
            if name == "wording":
                instruction = str(rng.choice(task.rewordings)).format_map(task.subjects)
            else:
                getattr(self, f"_vary_{name}")(rng)
        self._rest()
        return self._observe(), instruction

    def _vary_camera(self, rng: np.random.Generator) -> None:
        camera, (position, turn, field_of_view) = self.world.model.camera("scene"), self._mount
        # Always forward, along the optical axis, or the camera would end up in its mast.
        camera.pos = position + rng.uniform((-0.02, -0.02, 0.01), (0.02, 0.02, 0.03))
        camera.quat = turn
        mujoco.mju_quatIntegrate(camera.quat, np.radians(rng.uniform(-5, 5, 3)), 1.0)
        camera.fovy = field_of_view * rng.uniform(0.95, 1.05)

    def _vary_light(self, rng: np.random.Generator) -> None:
        light, tint = self.world.model.vis.headlight, rng.uniform(0.85, 1.15, 3)
        light.ambient, light.diffuse = (rng.uniform(0.5, 1.3) * tint * part for part in self._light)

    def _vary_background(self, rng: np.random.Generator) -> None:
        model = self.world.model
        for geom in map(model.geom, range(model.ngeom)):
            if geom.name in ("floor", "table"):
                geom.rgba[:3] = rng.uniform(0.3, 0.7) + rng.uniform(-0.15, 0.15, 3)

    def _vary_noise(self, rng: np.random.Generator) -> None:
        self._sensor = rng, rng.uniform(0, 1), rng.uniform(4, 16)

    def _vary_start(self, rng: np.random.Generator) -> None:
        posture = self.world.arm.solve(HOME + rng.uniform(-1, 1, 3) * (0.08, 0.08, 0.06))
        posture[3:] += rng.uniform(-0.15, 0.15, 3)
        self.world.start_from(posture, *(rng.uniform(-1, 1, 3) * (0.05, 0.05, 0.15)))

    def _observe(self) -> Observation:
        seen = super()._observe()
        if self._sensor is None:
            return seen
        images = {name: _degrade(image, *self._sensor) for name, image in seen.images.items()}
        return replace(seen, images=images)


def _degrade(image: Image, rng: np.random.Generator, blur: float, sigma: float) -> Image:
    """Blend a share `blur` of a 3x3 box blur in, and add Gaussian noise of `sigma` grey levels."""
    padded = np.pad(image.astype(np.float32), ((1, 1), (1, 1), (0, 0)), "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    blurred = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
    noisy = image + blur * (blurred - image) + rng.normal(0, sigma, image.shape)
    degraded: Image = noisy.round().clip(0, 255).astype(np.uint8)
    return degraded
