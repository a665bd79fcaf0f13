"""Decides where DDS looks for other nodes."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from abot_core.errors import AbotError
from abot_core.resources import ROOT
from robot_drivers.dds import CAMERA_PROFILE, PROFILE_VARIABLES

PROFILES = ROOT / "config" / "dds"
LOOPBACK = str(PROFILES / "loopback.xml")
LOOPBACK_CAMERAS = str(PROFILES / "loopback_cameras.xml")
_NETWORK_SETTINGS = (
    "CYCLONEDDS_URI",
    *PROFILE_VARIABLES,
    "RMW_IMPLEMENTATION",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)
_PRIVATE_DOMAINS = range(50, 102)
"""The ports of higher domains overlap those that Linux hands out."""


def join_user_network() -> None:
    """Keep the user's ROS environment if there is one, and stay on loopback otherwise."""
    if not any(name in os.environ for name in ("ROS_DISTRO", *_NETWORK_SETTINGS)):
        _stay_on_loopback()
        os.environ.setdefault(CAMERA_PROFILE, LOOPBACK_CAMERAS)


@contextmanager
def private_network() -> Iterator[None]:
    """Put this process and its children on loopback, in a domain that no other run has.

    They use no shared memory, which a killed process would leave behind, and have their own
    state folder, so that an emergency stop latches only for this run.
    """
    names = ("ROS_DOMAIN_ID", "XDG_STATE_HOME", CAMERA_PROFILE, *_NETWORK_SETTINGS)
    saved = {name: os.environ.pop(name, None) for name in names}
    try:
        with socket.socket(socket.AF_UNIX) as claim, TemporaryDirectory() as state:
            os.environ["XDG_STATE_HOME"] = state
            os.environ["ROS_DOMAIN_ID"] = _claim_domain(claim, avoid=saved["ROS_DOMAIN_ID"])
            _stay_on_loopback()
            yield
    finally:
        for name, value in saved.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _stay_on_loopback() -> None:
    os.environ.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        FASTRTPS_DEFAULT_PROFILES_FILE=LOOPBACK,
        # Leaves it to the profile. LOCALHOST would add a transport that listens on every interface.
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
    )


def _claim_domain(claim: socket.socket, avoid: str | None) -> str:
    """An abstract socket's name is a lock that all users see, and that ends with its process."""
    domains = [str(domain) for domain in _PRIVATE_DOMAINS if str(domain) != avoid]
    for domain in random.sample(domains, len(domains)):
        try:
            claim.bind(f"\0abot-domain-{domain}")
        except OSError:
            continue
        return domain
    raise AbotError("Every private ROS domain is taken by another run.")
