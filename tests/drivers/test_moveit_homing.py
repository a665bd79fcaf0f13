from contextlib import closing

import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.guard import Guard
from abot_core.homing import goal_positions
from abot_core.robot import Homing, load_robot
from robot_drivers import moveit_homing
from robot_drivers.moveit_homing import MoveItHoming

# The names and signatures of moveit_py on Jazzy. The scene has a post at shoulder_pan = 0.5 that
# the arm clears by lifting. The goal's wrist_roll chooses how the planner behaves.
FAKE = """
import os, time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

ARM = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_pitch", "wrist_yaw", "wrist_roll"]
GROUPS = {"arm": ARM, "with_lift": [*ARM, "lift"]}

class RobotState:
    def __init__(self, values):
        self._values, self.dirty = dict(values), False
    def __copy__(self):
        return RobotState(self._values)
    @property
    def joint_positions(self):
        return dict(self._values)
    @joint_positions.setter
    def joint_positions(self, values):
        if set(values) - set(self._values):
            raise RuntimeError("Variable is not known to model")
        self._values, self.dirty = self._values | values, True
    def update(self, force=False, type="all"):
        self.dirty = False

class Scene:
    current_state = RobotState(dict.fromkeys([*ARM, "gripper"], 0.0))
    def is_state_valid(self, robot_state, joint_model_group_name, verbose=False):
        assert not robot_state.dirty
        at = robot_state.joint_positions
        return abs(at["shoulder_pan"] - 0.5) > 0.05 or at["shoulder_lift"] < -1.0

class Response:
    def __init__(self, code, trajectory=None):
        self.error_code, self.trajectory = SimpleNamespace(val=code), trajectory
    def __bool__(self):
        return self.error_code.val == 1

class PlanningComponent:
    def set_start_state(self, configuration_name=None, robot_state=None):
        self.start = robot_state.joint_positions
    def set_goal_state(self, configuration_name=None, robot_state=None, pose_stamped_msg=None,
                       pose_link=None, motion_plan_constraints=None):
        self.goal = robot_state.joint_positions
    def plan(self, single_plan_parameters=None, multi_plan_parameters=None, planning_scene=None,
             solution_selection_function=None, stopping_criterion_callback=None):
        mode = round(self.goal["wrist_roll"] * 100)
        if mode == 1:
            return Response(-1)
        if mode == 4:
            os._exit(1)
        if mode == 5:
            time.sleep(30)
        lift = {2: -0.9, 3: -1.69}.get(mode, -1.2)
        over = self.start | {"shoulder_pan": 0.5, "shoulder_lift": lift}
        if mode == 3:
            over["elbow"] = 0.25
        a, b, c = ([point[name] for name in self.start] for point in (self.start, over, self.goal))
        rows = [*np.linspace(a, b, 20), *np.linspace(b, c, 20)]
        return Response(1, [RobotState(zip(self.start, row)) for row in rows])

class MoveItPy:
    def __init__(self, node_name="moveit_py", name_space="", launch_params_filepaths=(),
                 config_dict=None, provide_planning_service=True, remappings=None):
        (self.parameters,) = launch_params_filepaths
        if node_name not in open(self.parameters).read():
            raise RuntimeError("Unable to configure planning scene monitor")
    def get_robot_model(self):
        return SimpleNamespace(
            joint_model_group_names=list(GROUPS),
            get_joint_model_group=lambda n: SimpleNamespace(active_joint_model_names=GROUPS[n]),
        )
    def get_planning_component(self, planning_component_name):
        return PlanningComponent()
    def get_planning_scene_monitor(self):
        return self
    @contextmanager
    def read_only(self):
        yield Scene()
    def shutdown(self):
        os.rename(self.parameters, self.parameters + ".closed")
"""
ROBOT = load_robot("sim_arm")
HOME = goal_positions(ROBOT, "home", np.full(7, 0.05))
START = HOME + np.array([1.0, 0, 0, 0, 0, 0, -0.04])


@pytest.fixture
def connect(tmp_path, monkeypatch):
    def connect(group="arm", source=FAKE, parameters="abot_moveit: {}"):
        (tmp_path / "moveit").mkdir()
        (tmp_path / "moveit/__init__.py").touch()
        (tmp_path / "moveit/planning.py").write_text(source)
        if parameters:
            (tmp_path / "moveit.yaml").write_text(parameters)
        monkeypatch.syspath_prepend(tmp_path)
        homing = Homing(moveit_group=group, moveit_parameters=tmp_path / "moveit.yaml")
        robot = ROBOT.model_copy(update={"homing": homing})
        return closing(MoveItHoming(robot, Guard(robot)))

    return connect


def goal(mode):
    return HOME + np.eye(7)[5] * mode / 100


def test_only_a_path_that_clears_the_scene_and_the_guard_is_returned(connect, tmp_path):
    with connect() as homing:
        for mode, message in enumerate(["Codes -1", "planning scene", "Workspace: 'tool'"], 1):
            with pytest.raises(AbotError, match=message):
                homing.plan(START, goal(mode))
        motion = homing.plan(START, HOME, {"wheel": 3.0})
    assert (tmp_path / "moveit.yaml.closed").exists()
    positions, velocities = np.stack([motion.at(t) for t in range(0, motion.end, 10**7)], axis=1)
    assert (motion.positions[[0, -1]] == [START, HOME]).all()
    assert positions[np.abs(positions[:, 0] - 0.5) <= 0.05, 1].max() < -1.0
    assert (np.abs(velocities) <= [0.25 * joint.speed for joint in ROBOT.joints]).all()
    # The start, the one corner, the arm's goal and the gripper's.
    assert (~motion.velocities.any(axis=1)).sum() == 4


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"source": "raise ImportError('no moveit')"}, "needs moveit_py"),
        ({"group": "hand"}, r"no planning group 'hand' \(valid: arm, with_lift\)"),
        ({"group": "with_lift"}, "moves lift, which the robot file does not command"),
        ({"parameters": "other: {}"}, "Unable to configure"),
        ({"parameters": None}, "no file at"),
    ],
)
def test_what_cannot_plan_is_refused_at_the_start(connect, setup, message):
    with pytest.raises(AbotError, match=message):
        connect(**setup)


@pytest.mark.parametrize(("mode", "message"), [(4, "has ended"), (5, "did not answer")])
def test_a_planner_that_dies_or_hangs_gives_no_path_again(connect, monkeypatch, mode, message):
    with connect() as homing:
        monkeypatch.setattr(moveit_homing, "PATIENCE", 0.1 if mode == 5 else 30)
        with pytest.raises(AbotError, match=message):
            homing.plan(START, goal(mode))
        with pytest.raises(AbotError, match="has ended"):
            homing.plan(START, HOME)
