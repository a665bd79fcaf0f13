"""Renders all of a robot's cameras into one framebuffer, which is read once."""

from collections.abc import Sequence

import mujoco
import numpy as np

from abot_core.embodiment import Image
from abot_core.errors import AbotError
from abot_core.robot import Camera
from abot_sim import GL_HELP


class Cameras:
    """An offscreen GL context. Use it only on the thread that made it."""

    def __init__(self, model: mujoco.MjModel, cameras: Sequence[Camera]) -> None:
        self._model = model
        self._views = {}
        width, height = max(camera.width for camera in cameras), 0
        for camera in cameras:
            view = mujoco.MjvCamera()
            view.type = mujoco.mjtCamera.mjCAMERA_FIXED
            view.fixedcamid = model.camera(camera.name).id
            self._views[camera.name] = view, mujoco.MjrRect(0, height, camera.width, camera.height)
            height += camera.height
        self._frame = mujoco.MjrRect(0, 0, width, height)
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        try:
            self._gl = mujoco.GLContext(width, height)
            self._gl.make_current()
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # PyOpenGL and MuJoCo raise many unrelated types here.
            raise AbotError(f"Rendering could not start ({error}). {GL_HELP}") from error
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._options = mujoco.MjvOption()
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom)
        for effect in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{effect}")] = False

    def render(self, data: mujoco.MjData) -> dict[str, Image]:
        """RGB images (height, width, 3) by camera name."""
        self._gl.make_current()
        everything = mujoco.mjtCatBit.mjCAT_ALL
        for view, area in self._views.values():
            mujoco.mjv_updateScene(
                self._model, data, self._options, None, view, everything, self._scene
            )
            mujoco.mjr_render(area, self._scene, self._context)
        pixels = np.empty((self._frame.height, self._frame.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._frame, self._context)
        return {
            name: pixels[area.bottom : area.bottom + area.height, : area.width][::-1].copy()
            for name, (_, area) in self._views.items()
        }

    def close(self) -> None:
        """Free the GL context."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()
