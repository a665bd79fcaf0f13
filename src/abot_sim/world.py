"""A simulated robot in its task's scene, behind the interface that drivers offer."""

import math
from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.random import SeedSequence

from abot_core.embodiment import Floats, Image
from abot_core.errors import AbotError
from abot_core.robot import load_robot
from abot_sim.arm import HOME, Arm
from abot_sim.cameras import Cameras
from abot_sim.model import TIMESTEP, WHEELS, robot_spec
from abot_sim.seeds import scene_seed
from abot_sim.task import Progress
from abot_sim.tasks import find_task


class World:
    """Physics, sensors and the judge. It starts in scene 0, and applies no limits to commands.

    Call `render` and `close` from one thread only: the first `render` binds a GL context to it.
    """

    timestep = TIMESTEP

    def __init__(self, task: str) -> None:
        kind = find_task(task)
        self.robot = load_robot(kind.robot)
        self.task = kind(robot_spec(self.robot))
        self.model, self.data = model, _ = self.task.model, self.task.data
        self.arm = Arm(model)
        self._cameras: Cameras | None = None
        self._servos = {joint.name: model.actuator(joint.name).id for joint in self.robot.joints}
        moving = np.flatnonzero(model.jnt_type != int(mujoco.mjtJoint.mjJNT_FREE))
        self._names = [model.joint(index).name for index in moving]
        self._positions, self._velocities = model.jnt_qposadr[moving], model.jnt_dofadr[moving]
        wheels = WHEELS if self.robot.base else ()
        self._motors = [model.actuator(name).id for name in wheels]
        self._wheel_angles = np.array([model.joint(name).qposadr[0] for name in wheels], int)
        self._wheel_speeds = np.array([model.joint(name).dofadr[0] for name in wheels], int)
        self._to_twist = np.zeros((2, 0))
        if wheels:
            radius, offset = model.geom("left_tyre").size[0], model.body("left_wheel_link").pos[1]
            self._to_twist = radius / 2 * np.array([[1, 1], [-1 / offset, 1 / offset]])
        self._to_wheels = np.linalg.pinv(self._to_twist)
        self.reset(0)

    def reset(self, seed: int | SeedSequence, target: int | None = None) -> str:
        """Lay out the scene of `seed`, and return the instruction.

        `target` is the cube to name or the answer to show, from 0, or None to let the seed choose.
        Time and odometry restart at zero.
        """
        rng = np.random.default_rng(seed if isinstance(seed, SeedSequence) else scene_seed(seed))
        mujoco.mj_resetData(self.model, self.data)
        posture = self.arm.solve(HOME + rng.uniform(-0.03, 0.03, 3)) + rng.uniform(-0.04, 0.04, 6)
        instruction = self.task.reset(rng, target)
        self.start_from(posture)
        self._pose = (0.0, 0.0, 0.0)
        self._owed = 0.0
        return instruction

    def start_from(self, posture: Floats, x: float = 0, y: float = 0, yaw: float = 0) -> None:
        """Just after a reset: set the arm's joints (6,), and a mobile base's pose (m, rad)."""
        start = dict(zip(self._servos, (*posture, self.robot.joints[-1].max), strict=True))
        for name, position in {**start, "gripper_mimic": start["gripper"]}.items():
            self.data.joint(name).qpos = position
        self.set_targets(start)
        if self.robot.base:
            pose = self.data.joint("base").qpos
            pose[:2], pose[3:] = (x, y), (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
        mujoco.mj_forward(self.model, self.data)

    @property
    def time(self) -> float:
        """Simulated seconds since the reset."""
        return float(self.data.time)

    def drive(self, linear: float, angular: float) -> None:
        """Ask the wheels for a base velocity (m/s, rad/s). A fixed arm ignores it."""
        self.data.ctrl[self._motors] = self._to_wheels @ (linear, angular)

    def set_targets(self, targets: Mapping[str, float]) -> None:
        """Set servo targets (rad or m). Other joints keep theirs."""
        controls = self.data.ctrl
        for name, position in targets.items():
            if name not in self._servos:
                raise AbotError(f"No joint '{name}'. Valid names: {', '.join(self._servos)}.")
            controls[self._servos[name]] = position

    def advance(self, seconds: float) -> None:
        """Run the physics. What is left of a timestep carries over to the next call."""
        self._owed += seconds
        steps = int(self._owed / self.timestep + 1e-6)
        if steps < 1:
            return
        self._owed -= steps * self.timestep
        before = self.data.qpos[self._wheel_angles]
        mujoco.mj_step(self.model, self.data, steps)
        self.task.update()
        mujoco.mj_kinematics(self.model, self.data)  # A step leaves the poses of the one before.
        distance, turn = (self._to_twist @ (self.data.qpos[self._wheel_angles] - before)).tolist()
        x, y, yaw = self._pose
        heading = yaw + turn / 2
        self._pose = x + distance * math.cos(heading), y + distance * math.sin(heading), yaw + turn

    def joint_states(self) -> tuple[list[str], Floats, Floats]:
        """Names, positions and velocities of all the URDF's moving joints."""
        return list(self._names), self.data.qpos[self._positions], self.data.qvel[self._velocities]

    def odometry(self) -> tuple[float, float, float, float, float]:
        """x, y (m), yaw (rad), linear (m/s) and angular (rad/s) velocity, from the wheels."""
        linear, angular = (self._to_twist @ self.data.qvel[self._wheel_speeds]).tolist()
        x, y, yaw = self._pose
        return x, y, math.remainder(yaw, math.tau), linear, angular

    def render(self) -> dict[str, Image]:
        """RGB images (height, width, 3) by camera name."""
        if self._cameras is None:
            self._cameras = Cameras(self.model, self.robot.cameras)
        mujoco.mj_camlight(self.model, self.data)
        return self._cameras.render(self.data)

    def progress(self) -> Progress:
        """How far the task has come. Call it at least once a control step."""
        return self.task.progress()

    def close(self) -> None:
        """Free the renderer."""
        if self._cameras is not None:
            self._cameras.close()
            self._cameras = None
