"""Gives shared memory to the images alone.

In Fast DDS, all who send to a process through shared memory share one lock. A sender that is
frozen while it holds that lock silences the others, so no stop or command may travel that way.
"""

import os

CAMERA_PROFILE = "ABOT_CAMERA_PROFILE"
"""The variable that names the Fast DDS profile of camera_node."""
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def camera_environment() -> dict[str, str]:
    """The variables to change in a process that sends or takes camera images."""
    path = os.getenv(CAMERA_PROFILE)
    return dict.fromkeys(PROFILE_VARIABLES, path) if path else {}


def choose_transport(images: bool) -> None:
    """Call before `rclpy.init`. A profile that lists its own transports has the last word."""
    if images:
        os.environ.update(camera_environment())
    else:
        os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
