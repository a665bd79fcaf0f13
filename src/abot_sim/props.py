"""The things that tasks are made of. Lengths are in metres."""

from collections.abc import Sequence

import mujoco
import numpy as np

from abot_sim.model import CUBE, FURNITURE, GROUND

COLOURS = {
    "red": (1.0, 0.05, 0.05, 1.0),
    "green": (0.05, 0.9, 0.05, 1.0),
    "blue": (0.05, 0.15, 1.0, 1.0),
    "yellow": (1.0, 0.9, 0.0, 1.0),
    "purple": (0.8, 0.1, 0.9, 1.0),
    "white": (1.0, 1.0, 1.0, 1.0),
    "brown": (0.4, 0.15, 0.0, 1.0),
    "grey": (0.75, 0.75, 0.75, 1.0),
    "slate": (0.6, 0.6, 0.6, 1.0),
}
HIDDEN = (0.0, 0.0, 0.0, 0.0)
TABLE_HEIGHT = 0.12
CUBE_HALF = 0.025
_BOX = mujoco.mjtGeom.mjGEOM_BOX


def add_cube(spec: mujoco.MjSpec, name: str) -> None:
    """A free cube, whose body, joint and geom are all called `name`."""
    body = spec.worldbody.add_body(name=name)
    body.add_freejoint(name=name)
    touches = GROUND | FURNITURE | CUBE
    body.add_geom(
        name=name, type=_BOX, size=[CUBE_HALF] * 3, mass=0.08, contype=CUBE, conaffinity=touches
    )


def add_table(
    spec: mujoco.MjSpec, name: str, radius: float, height: float, colour: str = "grey"
) -> None:
    """A round table with its origin on the floor. A prism gives a cube four steady contacts."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    corners = [(radius * np.cos(a), radius * np.sin(a), z) for a in angles for z in (0, height)]
    spec.add_mesh(name=name, uservert=np.ravel(corners))
    spec.worldbody.add_body(name=name, mocap=True).add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=name,
        rgba=COLOURS[colour],
        contype=FURNITURE,
        conaffinity=0,
    )


def add_container(spec: mujoco.MjSpec, colour: str, half: float, height: float) -> None:
    """An open square box called `colour`, with its origin at the centre of its bottom."""
    body = spec.worldbody.add_body(name=colour, mocap=True)
    rgba = COLOURS[colour]
    # The ground carries what is inside: a falling cube could pass through a thin bottom.
    body.add_geom(type=_BOX, size=[half, half, 0.002], rgba=rgba, contype=0, conaffinity=0)
    wall = 0.006
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        body.add_geom(
            type=_BOX,
            pos=[x * (half - wall), y * (half - wall), height / 2],
            size=[wall if x else half, wall if y else half, height / 2],
            rgba=rgba,
            contype=FURNITURE,
            conaffinity=0,
        )


def add_disc(
    spec: mujoco.MjSpec, name: str, colour: str, radius: float, height: float = 0.002
) -> None:
    """A disc that nothing collides with, with its origin at the centre of its bottom."""
    body = spec.worldbody.add_body(name=name, mocap=True)
    add_shape(body, name, "cylinder", colour, (radius, height / 2, 0), (0, 0, height / 2))


def add_shape(
    body: mujoco.MjsBody,
    name: str,
    shape: str,
    colour: str,
    size: Sequence[float],
    position: Sequence[float] = (0, 0, 0),
) -> None:
    """A geom that is only seen. `shape` and `size` (3,) are as in MuJoCo's XML."""
    body.add_geom(
        name=name,
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.upper()}"),
        size=size,
        pos=position,
        rgba=COLOURS[colour],
        contype=0,
        conaffinity=0,
    )
