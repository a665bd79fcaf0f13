"""Checks whether the DDS settings can carry large images, and keep them apart from the rest."""

import os
import shutil
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from abot_cli.doctor.findings import Finding, failure, ok, warning
from abot_cli.network import LOOPBACK, LOOPBACK_CAMERAS, PROFILES
from robot_drivers.dds import CAMERA_PROFILE, PROFILE_VARIABLES, camera_environment

_SUBJECT = "DDS profile"
_LOCAL = (LOOPBACK, LOOPBACK_CAMERAS)
_ENOUGH = 8 * 2**20
"""Bytes of shared memory for three frames from each of three 640x480 cameras."""


def large_images_fix() -> str:
    """How to get large images through, without leaving loopback if that is where DDS is."""
    path = LOOPBACK_CAMERAS if _path(os.environ) in _LOCAL else PROFILES / "cameras.xml"
    return (
        f"Start each camera driver with FASTRTPS_DEFAULT_PROFILES_FILE={path}, and abot with the "
        f"same file in {CAMERA_PROFILE}. Across hosts, use a /compressed topic."
    )


def check_dds(rmw: str) -> Iterator[Finding]:
    """Judge the profile of camera_node, and that of the other nodes."""
    if "fastrtps" not in rmw:
        return
    general, cameras = _path(os.environ), _path(os.environ | camera_environment())
    try:
        shared, segment = _segment(general), _segment(cameras)
    except (OSError, ValueError, ElementTree.ParseError) as error:
        paths = " or ".join(dict.fromkeys(filter(None, (general, cameras))))
        yield failure(_SUBJECT, f"{paths} cannot be read: {error}", "Correct or unset it.")
        return
    if general in _LOCAL:
        yield ok("network", "127.0.0.1 alone. To reach other hosts, source your ROS install.")
    if shared:
        message = f"{general} gives every node shared memory, where a frozen one can block others."
        yield warning(_SUBJECT, message, f"Name it in {CAMERA_PROFILE} instead.")
    if segment < _ENOUGH:
        message = "camera_node gets under 8 MiB of shared memory, so large images may be lost."
        yield warning(_SUBJECT, message, large_images_fix())
    elif (free := shutil.disk_usage("/dev/shm").free) < 4 * segment:
        message = f"/dev/shm has {free >> 20} MiB free, and a process takes {segment >> 20} MiB."
        yield warning(_SUBJECT, message, "Run `fastdds shm clean`. In Docker, use --ipc=host.")
    else:
        yield ok(_SUBJECT, f"{cameras} gives camera_node {segment >> 20} MiB of shared memory.")


def _path(environment: Mapping[str, str]) -> str:
    return next(filter(None, map(environment.get, PROFILE_VARIABLES)), "")


def _segment(path: str) -> int:
    sizes = ElementTree.parse(path).findall(".//{*}segment_size") if path else []
    return max((int(size.text or 0) for size in sizes), default=0)
