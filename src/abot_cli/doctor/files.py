"""Checks a robot file, its URDF and a checkpoint, as the nodes do at configure."""

from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, cast

from abot_cli.doctor.findings import Finding, failure, ok
from abot_core.end_effector.fit import fit_policy
from abot_core.errors import AbotError
from abot_core.guard import Guard
from abot_core.policy import Policy
from abot_core.remote_policy import Offer, is_remote
from abot_core.robot import Robot, load_robot
from abot_core.wire import EXTENSION_PATH
from abot_core.wire_link import Link
from abot_core.yaml_file import validate

if TYPE_CHECKING:
    from abot_wam.manifest import Manifest


def check_robot_file(name: str) -> Generator[Finding, None, Robot | None]:
    """Returns the robot if its file can be read."""
    try:
        robot = load_robot(name)
    except (AbotError, OSError) as error:
        yield failure("robot file", str(error))
        return None
    counts = f"joints: {len(robot.joints)}, cameras: {len(robot.cameras)}"
    yield ok("robot file", f"{robot.name} at {robot.rate:g} Hz; {counts}.")
    try:
        Guard(robot)
    except (AbotError, OSError) as error:
        yield failure("URDF", str(error))
    else:
        yield ok("URDF", f"{robot.urdf} agrees with the robot file.")
    return robot


def check_checkpoint(name: str, robot: Robot | None) -> Finding:
    """Read the checkpoint's files or its server's greeting, and fit it to `robot`."""
    try:
        offer = _offer(name)
        if robot is None:
            return ok("checkpoint", f"{name} was trained for {offer.embodiment.name}.")
        fit_policy(cast(Policy, offer), robot)  # Fitting reads the embodiment alone.
    except (AbotError, OSError) as error:
        return failure("checkpoint", str(error))
    return ok("checkpoint", f"{name} fits {robot.name}.")


def _offer(name: str) -> "Offer | Manifest":
    if is_remote(name):
        with closing(Link(name, EXTENSION_PATH)) as link:
            return validate(link.greeting, Offer, f"The greeting of {name}")
    from abot_wam.manifest import Weights, locate, read_manifest

    manifest = read_manifest(folder := locate(name))
    if not Weights(folder).files:
        raise AbotError(f"{folder} has no .safetensors file.")
    return manifest
