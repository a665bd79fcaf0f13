"""Checks what is installed on this machine."""

import os
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec

from packaging.requirements import Requirement

from abot_cli.doctor.dds import check_dds
from abot_cli.doctor.findings import Finding, absent, failure, ok, warning
from abot_cli.interfaces import missing_packages

_PROJECT = "abot-wam"
_EXTRAS = {
    "model": "training, and a policy on this machine",
    "released": "the released checkpoints",
    "sim": "the simulator",
}
_RENDER = "import abot_sim, mujoco; c = mujoco.GLContext(8, 8); c.make_current(); c.free()"
_GPU = "import torch; torch.cuda.is_available() and print(torch.cuda.get_device_name())"
_ROS = "from rclpy.utilities import get_rmw_implementation_identifier as name; print(name())"
_EGL_FIX = "sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"


def check_machine() -> Iterator[Finding]:
    """Python packages, ROS, build tools, the DDS profile, EGL and the GPU."""
    yield from _packages()
    yield from _ros()
    if find_spec("mujoco"):
        works, said = _try(_RENDER)
        yield ok("EGL", "MuJoCo can render.") if works else warning("EGL", said, _EGL_FIX)
    if find_spec("torch"):
        works, said = _try(_GPU)
        if not works:
            yield failure("torch", said, "Install torch again.")
        elif said:
            yield ok("GPU", said)
        else:
            fix = "Large checkpoints need one, here or behind `abot serve` on another host."
            yield absent("GPU", "torch finds no CUDA device.", fix)


def _packages() -> Iterator[Finding]:
    try:
        requirements = [Requirement(line) for line in metadata.requires(_PROJECT) or ()]
    except metadata.PackageNotFoundError:
        message = f"{_PROJECT} was not installed by pip, so its requirements are unknown."
        yield warning("Python packages", message, "In abot's folder, run: pip install .")
        return
    core = [r for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})]
    if unmet := _unmet(core):
        yield failure("Python packages", unmet, "In abot's folder, run: pip install .")
    else:
        yield ok("Python packages", f"All {len(core)}, on Python {sys.version.split()[0]}.")
    for extra, use in _EXTRAS.items():
        wanted = [r for r in requirements if r.marker and r.marker.evaluate({"extra": extra})]
        if unmet := _unmet(wanted):
            fix = f"For {use}, run in abot's folder: pip install '.[{extra}]'"
            yield absent(f"extra {extra}", unmet, fix)
        else:
            yield ok(f"extra {extra}", f"For {use}.")


def _unmet(requirements: list[Requirement]) -> str:
    unmet = []
    for requirement in requirements:
        name, wanted = requirement.name, requirement.specifier
        try:
            if not wanted.contains(version := metadata.version(name), prereleases=True):
                unmet.append(f"{name} is {version}, not {wanted}.")
        except metadata.PackageNotFoundError:
            unmet.append(f"{name} is missing.")
    return " ".join(unmet)


def _ros() -> Iterator[Finding]:
    if not find_spec("rclpy"):
        fix = "To run a robot, source ROS 2, or run in abot's folder: pip install '.[ros]'"
        yield absent("ROS", "rclpy is missing.", fix)
        return
    works, rmw = _try(_ROS)
    if not works:
        yield failure("ROS", rmw, "Use the Python of your ROS, and an RMW that is installed.")
        return
    distro, domain = os.getenv("ROS_DISTRO", "Python wheels"), os.getenv("ROS_DOMAIN_ID") or 0
    yield ok("ROS", f"{distro}, {rmw}, domain {domain}.")
    if missing := " ".join(missing_packages()):
        message = f"Building abot_msgs, once, needs {missing}."
        yield warning("build tools", message, f"sudo apt-get install {missing}")
    else:
        yield ok("build tools", "A compiler, CMake and Python's headers.")
    yield from check_dds(rmw)


def _try(code: str) -> tuple[bool, str]:
    """Whether `code` runs, and its last line. A broken native library can end its process."""
    try:
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, errors="replace", timeout=120
        )
    except subprocess.TimeoutExpired:
        return False, "It did not load within 120 s."
    said = (done.stderr or f"Exit status {done.returncode}.") if done.returncode else done.stdout
    return not done.returncode, said.strip().rpartition("\n")[2]
