"""RoboCasa actions on robosuite's PandaOmron, through its OSC controller and through our IK.

`python benchmarks/robosuite_ik.py [EPISODES] [FIRST_SEED]`, in the environment that
docs/end-effector.md describes.
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pinocchio as pin
import robosuite
from robosuite.controllers import load_composite_controller_config

from abot_core.embodiment import Channel, Embodiment, Floats
from abot_core.end_effector.fit import fit_policy
from abot_core.end_effector.ik import move_between
from abot_core.end_effector.inputs import DRIVES, ROBOCASA, SWITCH, Spring
from abot_core.errors import AbotError
from abot_core.guard import Guard
from abot_core.limits import JointLimits, limit_twist
from abot_core.policy import Chunk, Observation, Timing
from abot_core.robot import load_robot

ROBOT = load_robot("panda_omron")
DT, HOME = 1 / ROBOT.rate, np.array([ROBOT.poses["home"][j.name] for j in ROBOT.joints])
BASE = [f"mobilebase0_joint_mobile_{axis}" for axis in ("forward", "side", "yaw")]
JOINTS = ["mobilebase0_joint_torso_height", *(f"robot0_joint{k}" for k in range(1, 8))]
JOINTS.append("gripper0_right_finger_joint1")
PHASES = ("drive", "drive", "drive", "hover", "hover", "hover", "descend", "grasp", "lift")
STEPS = (16, *[32] * (len(PHASES) - 1))
"""The chunks of a RoboCasa checkpoint."""
Source = Callable[[int], Floats]
"""Gives the inputs (steps, 12) of the chunk with that index."""


class Sim:
    """robosuite's Lift. With `servos`, the arm and the torso take joint positions."""

    def __init__(self, servos: bool) -> None:
        config, self.servos = load_composite_controller_config(robot="PandaOmron"), servos
        if servos:
            servo = {"type": "JOINT_POSITION", "input_type": "absolute", "interpolation": None}
            config["body_parts"]["right"] = servo | {"kp": 1000, "gripper": {"type": "GRIP"}}
            config["body_parts"]["torso"] = servo | {"kp": 2000}
        self.env = robosuite.make(
            "Lift",
            robots="PandaOmron",
            controller_configs=config,
            has_offscreen_renderer=False,
            use_camera_obs=False,
            hard_reset=False,
            ignore_done=True,
            initialization_noise=None,
        )
        self.robot, self.data = self.env.robots[0], self.env.sim.data._data
        self.robot.init_qpos, self.robot.init_torso_qpos = HOME[1:8], HOME[:1]
        # A driver that takes m/s or positions overcomes friction itself.
        for name in (*BASE, JOINTS[0]) if servos else ():
            self.env.sim.model._model.joint(name).frictionloss = 0

    def reset(self, seed: int) -> None:
        """Park the robot away from the table, and put the cube on it."""
        self.env.reset()
        rng = np.random.default_rng(seed)
        self.put(BASE, rng.uniform((-0.9, -0.3, -0.4), (-0.5, 0.3, 0.4)))
        x, y, yaw = rng.uniform((-0.12, -0.15, -0.7), (0, 0.15, 0.7))
        self.data.joint("cube_joint0").qpos = x, y, 0.825, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)
        for _ in range(10):
            if self.servos:
                self.servo(np.concatenate([np.zeros(3), HOME]))
            else:
                self.osc(np.zeros(12))

    def put(self, names: list[str], values: Floats) -> None:
        """Set joints at once."""
        for name, value in zip(names, values, strict=True):
            self.data.joint(name).qpos = value
        self.env.sim.forward()
        self.robot.composite_controller.update_state()
        self.robot.part_controllers["right"].update(force=True)

    def read(self, names: list[str]) -> Floats:
        """Joint positions."""
        return np.array([self.data.joint(name).qpos[0] for name in names])

    def pose(self, site: str = "gripper0_right_grip_site") -> pin.SE3:
        """A site in the world."""
        found = self.data.site(site)
        return pin.SE3(found.xmat.reshape(3, 3).copy(), found.xpos.copy())

    def mount(self) -> pin.SE3:
        """The foot of the arm in the world."""
        return self.pose("robot0_right_center")

    def osc(self, row: Floats) -> None:
        """One step of RoboCasa's inputs, as its gym wrapper passes them on."""
        mode, grip = np.where(row[[4, 11]] < SWITCH, -1, 1)
        self._step(row[:3], right=row[5:11], torso=row[3:4], right_gripper=[grip], base_mode=mode)

    def servo(self, action: Floats) -> None:
        """One step of a base velocity and joint positions."""
        opening = 2 * action[-1] / ROBOT.joints[-1].max - 1
        self.robot.gripper["right"].current_action = np.array([opening, -opening])
        self._step(action[:3] / (1, 1, 1.5), torso=action[3:4], right=action[4:11])

    def _step(self, base: Floats, **parts: object) -> None:
        # This release turns a base input by minus the heading, where the base's frame needs plus.
        turned = pin.utils.rotate("z", 2 * self.read(BASE)[2]) @ base
        self.env.step(self.robot.create_action_vector({"base": turned, **parts}))
        self.env.sim.forward()


def script(sim: Sim, index: int) -> Floats:
    """A chunk toward lifting the cube. It looks once, and knows only rough gains."""
    phase, rows, mount = PHASES[index], np.zeros((STEPS[index], 12)), sim.mount()
    cube, tool = sim.data.body("cube_main"), sim.pose()
    rows[:, 4], rows[:, 11] = (1 if phase == "drive" else -1), (1 if phase == "lift" else -1)
    if phase == "drive":
        away = mount.rotation.T @ (np.array([-0.64, cube.xpos[1], 0]) - mount.translation)
        away = np.array([*away[:2], -sim.read(BASE)[2], 0.2 - sim.read(JOINTS)[0]])
        speed = away / (len(rows) - 4) / DT / (1, 1, 1.5, 0.7)
        rows[:-4, :4] = np.clip(speed + np.tanh(100 * speed) * (0.25, 0.25, 0.11, 0.28), -0.8, 0.8)
        return rows
    facing = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1.0]])
    yaw = pin.rpy.matrixToRpy(cube.xmat.reshape(3, 3))[2]
    height = {"hover": 0.12, "descend": 0.01, "grasp": 0, "lift": 0.2}[phase]
    goal = pin.SE3(pin.utils.rotate("z", yaw) @ facing, cube.xpos + np.array([0, 0, height]))
    move = move_between(mount.inverse() * tool, mount.inverse() * goal)
    bell = np.hanning(14 if phase == "grasp" else 30)
    inputs = np.outer(bell / bell.sum(), move / np.repeat([0.0125, 0.125], 3))
    rows[: len(bell), 5:11] = inputs / max(1, np.abs(inputs).max())
    if phase == "grasp":
        rows[16:, 11] = 1
    return rows


class Scripted:
    """A `Policy` with RoboCasa's channels."""

    embodiment = Embodiment("robocasa", 20, (), tuple(Channel(n, "input") for n in ROBOCASA))
    timing = Timing(32, 32, 0, 0, lead=16)

    def __init__(self, source: Source) -> None:
        self._source, self._chunks = source, 0

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Start at the first chunk."""
        self._chunks = 0

    def observe(self, observation: Observation, executed: Floats | None) -> None:
        """The source looks at the simulator instead."""

    def act(self, committed: Floats) -> Chunk:
        """The next chunk."""
        self._chunks += 1
        return Chunk(self._source(self._chunks - 1))


def through_osc(sim: Sim, source: Source) -> Iterator[None]:
    """Yield after each step."""
    for index in range(len(PHASES)):
        for row in source(index):
            yield sim.osc(row)


def through_ik(sim: Sim, source: Source, seconds: list[float]) -> Iterator[None]:
    """Yield after each step. The robot comes to rest between chunks, as under ROS."""
    policy, limits, guard = fit_policy(Scripted(source), ROBOT), JointLimits(ROBOT), Guard(ROBOT)
    twist, position, velocity = np.zeros(3), HOME, np.zeros(len(HOME))

    def send(wanted: Floats) -> Floats:
        nonlocal twist, position, velocity
        twist = limit_twist(ROBOT.base, twist, wanted[0, :3], DT)
        position, velocity = limits.step(position, velocity, wanted[0, 3:], wanted[:, 3:])
        sim.servo(np.concatenate([twist, position]))
        return np.concatenate([twist, position])

    def observe(sent: Floats | None) -> None:
        policy.observe(Observation({}, np.concatenate([twist, sim.read(JOINTS)])), sent)

    policy.reset("lift the cube")
    observe(None)
    for _ in PHASES:
        start = time.process_time()
        actions = policy.act(np.zeros((0, 12))).actions
        seconds.append(time.process_time() - start)
        guard.check(np.vstack([position, actions[:, 3:]]))
        for k in range(len(actions)):
            sent = send(actions[k:])
            yield
            for _ in range(6 if k == len(actions) - 1 else 0):
                send(ROBOT.embodiment.hold(actions[-1])[None])
            observe(sent)


def play(sim: Sim, seed: int, steps: Iterator[None]) -> tuple[bool, list[tuple[pin.SE3, pin.SE3]]]:
    """Whether the cube ends 10 cm up, and the tool in the world and from the arm's foot."""
    sim.reset(seed)
    path = [(sim.pose(), sim.mount().inverse() * sim.pose()) for _ in steps]
    return bool(sim.data.body("cube_main").xpos[2] > 0.92), path


def check_urdf(sim: Sim) -> None:
    """Print how far our URDF's tool is from robosuite's."""
    limits, kinematics, errors = JointLimits(ROBOT), Guard(ROBOT).kinematics, []
    sim.env.reset()
    root = pin.SE3(np.eye(3), sim.data.joint(BASE[2]).xanchor.copy())
    for positions in np.random.default_rng(100_000).uniform(limits.min, limits.max, (1000, 9)):
        sim.put(JOINTS, positions)
        errors.append(move_between(root * kinematics.pose(positions, "tool"), sim.pose()))
    metres, radians = np.linalg.norm(np.reshape(errors, (-1, 2, 3)), axis=2).max(axis=0)
    print(f"URDF against robosuite, 1000 poses: at most {metres:.1e} m and {radians:.1e} rad")


def check_gains(sim: Sim) -> None:
    """Print the steady velocity under each input, in robosuite and in our model of it."""
    for column, name in enumerate(ROBOCASA[:11]):
        found = []
        for value in () if column == 4 else (0.1, 0.2, 0.5, 1.0):
            sim.reset(0)
            sim.put(BASE, (-1.5, 0, 0))
            row, marks = value * np.eye(12)[column], []
            for _ in range(9):
                sim.osc(row)
                marks.append((sim.read([*BASE, JOINTS[0]]), sim.mount().inverse() * sim.pose()))
            (joints, tool), (joints_after, tool_after) = marks[-4], marks[-1]
            moved = np.concatenate([joints_after - joints, [0], move_between(tool, tool_after)])
            hand = Spring(DT).moves(np.tile(row[5:11], (9, 1)), np.zeros(9))[-1] / DT
            ours = DRIVES[name].velocity(value) if column < 4 else hand[column - 5]
            found.append(f"{value}: {moved[column] / 3 / DT:.3f} ({ours:.3f})")
        if found:
            print(f"{name:16} input: robosuite (ours), per second   {'   '.join(found)}")


def main(episodes: int = 20, first: int = 100_000) -> None:
    """Print successes, and how far the tool's paths differ for the same inputs."""
    osc, servo, seconds, gaps = Sim(servos=False), Sim(servos=True), [], []
    check_urdf(osc)
    check_gains(osc)
    wins, stops = dict.fromkeys(("OSC", "IK", "IK, replaying OSC's inputs"), 0), 0
    for seed in range(first, first + episodes):
        chunks: dict[int, Floats] = {}
        steps = through_osc(osc, lambda k, chunks=chunks: chunks.setdefault(k, script(osc, k)))
        won, theirs = play(osc, seed, steps)
        wins["OSC"] += won
        try:
            wins["IK"] += play(servo, seed, through_ik(servo, lambda k: script(servo, k), []))[0]
            won, ours = play(servo, seed, through_ik(servo, chunks.__getitem__, seconds))
        except AbotError as error:
            print(f"Seed {seed}: {error}")
            stops += 1
            continue
        wins["IK, replaying OSC's inputs"] += won
        gaps += [list(map(move_between, a, b)) for a, b in zip(theirs, ours, strict=True)]
    for name, count in wins.items():
        print(f"{name}: {count} of {episodes} lifted")
    print(f"Stopped by the guard: {stops}. IK of a chunk: {1000 * np.median(seconds):.0f} ms (p50)")
    sizes = np.linalg.norm(np.reshape(gaps, (-1, 2, 2, 3)), axis=3) * (1000, 180 / np.pi)
    for k, frame in enumerate(("in the world", "from the arm's foot")):
        mm, degrees = np.percentile(sizes[:, k], (50, 95, 100), axis=0).T.round(1).tolist()
        print(f"Tool path difference {frame} (p50, p95, max): {mm} mm, {degrees} degrees")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
