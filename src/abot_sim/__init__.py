"""MuJoCo robots, tasks, scripted experts and evaluation. No torch, no ROS."""

import os

from abot_core.errors import AbotError

GL_HELP = (
    "The simulator renders with EGL, from the Debian packages libegl1, libegl-mesa0, "
    "libgl1-mesa-dri and libopengl0. Install them with: "
    "sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"
)

# MuJoCo and Mesa read these when they load. Mesa's threads cost more than they save at 64 px.
os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.setdefault("LP_NUM_THREADS", "0")

try:
    import mujoco  # noqa: F401
except (AttributeError, OSError, RuntimeError) as error:  # How PyOpenGL reports a missing library.
    raise AbotError(f"MuJoCo could not load ({error}). {GL_HELP}") from error
