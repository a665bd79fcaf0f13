import numpy as np
import pytest

from abot_core.errors import AbotError
from abot_core.guard import Guard
from abot_core.kinematics import Kinematics
from abot_core.robot import load_robot

ROBOT = """\
format: 1
name: toy
rate: 10
urdf: toy.urdf
joint_states: /joint_states
cameras: [{name: scene, slot: scene_0, topic: /scene, height: 48, width: 64}]
groups:
  - name: arm
    topic: /arm
    tool: tip
    joints:
      - {name: slide, unit: m, min: 0, max: 1, speed: 1, acceleration: 5}
      - {name: turn, min: -9, max: 9, speed: 2, acceleration: 5}
safety: {allowed_contacts: []}
"""
BALL = '<sphere radius="0.05"/>'
LIMIT = '<limit lower="{}" upper="1" velocity="1" effort="1"/>'
URDF = f"""<robot name="toy">
<link name="base"><collision><origin xyz="0.5 0 0.2"/><geometry>{BALL}</geometry></collision></link>
<link name="mast"><visual><geometry><mesh filename="package://no/a.dae"/></geometry></visual></link>
<link name="boom"><collision><geometry><box size=".1 .1 .1"/></geometry></collision></link>
<link name="inner"/>
<link name="tip"><collision><geometry><box size=".1 .1 .1"/></geometry></collision></link>
<joint name="lift" type="prismatic"><parent link="base"/><child link="mast"/>
  <axis xyz="0 0 1"/>{LIMIT.format(0.2)}</joint>
<joint name="turn" type="continuous"><parent link="mast"/><child link="boom"/>
  <axis xyz="0 0 1"/></joint>
<joint name="slide" type="prismatic"><parent link="boom"/><child link="inner"/>
  {LIMIT.format(0)}</joint>
<joint name="second" type="prismatic"><parent link="inner"/><child link="tip"/>
  {LIMIT.format(0)}<mimic joint="slide" multiplier="0.5" offset="0.1"/></joint>
</robot>"""
CORNERS = ["-50 -50 -50", "50 50 -50", "50 -50 50", "-50 50 50"]
STL = "solid a\n{}endsolid a\n".format(
    "".join(
        "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n".format(
            "".join(f"vertex {corner}\n" for corner in CORNERS if corner != left_out)
        )
        for left_out in CORNERS
    )
)


@pytest.fixture
def load(tmp_path):
    def load(old="", new="", encoding="utf-8"):
        (tmp_path / "toy.yaml").write_text(ROBOT.replace(old, new))
        (tmp_path / "toy.urdf").write_text(URDF.replace(old, new), encoding)
        return load_robot(tmp_path / "toy.yaml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_continuous_mimic_and_uncommanded_joints(load, encoding):
    kinematics, positions = Kinematics(load(encoding=encoding)), np.array([0.4, 7.0])
    tip = kinematics.pose(positions, "tip").translation
    np.testing.assert_allclose(tip, [0.7 * np.cos(7), 0.7 * np.sin(7), 0.2])
    measured = {"lift": 0.6, "turn": 0.0, "second": 0.0, "wheel": np.nan}
    np.testing.assert_allclose(
        kinematics.configuration(positions, measured), [0.6, np.cos(7), np.sin(7), 0.4, 0.3]
    )
    with pytest.raises(AbotError, match="'lift' is not finite"):
        kinematics.configuration(positions, {"lift": np.nan})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("urdf: toy", "urdf: none", "Cannot read the URDF .*none.urdf"),
        ("</robot>", "", "not valid XML"),
        ("</robot>", "<xacro:arm/></robot>", "xacro FILE"),
        ("</robot>", '<x:arm xmlns:x="http://ros.org/wiki/xacro"/></robot>', "is xacro"),
        ('<link name="inner"/>', "", r"not a valid URDF: .*inner"),
        ('radius="0.05"', 'radius="0,05"', "not a valid URDF: .*radius"),
        ('"continuous"', '"planar"', "'turn' is planar"),
        ("name: turn", "name: spin", r"no moving joint 'spin' \(valid: lift, turn, slide, second"),
        ("tool: tip", "tool: top", r"no link 'top' \(valid: base, mast, boom, inner, tip\)"),
        ("contacts: []", "contacts: [[base, top]]", "no link 'top'"),
        ("unit: m, ", "", "'slide' .* is prismatic: give it `unit: m`"),
        ("min: -9", "unit: m, min: -9", "'turn' .* is continuous: give it `unit: rad`"),
        ("max: 1,", "max: 1.1,", "from 0.0 to 1.0 m.* 0.0 to 1.1 is wider"),
        ("speed: 1,", "speed: 1.5,", "up to 1.0 m/s"),
        ('mimic joint="slide"', 'mimic joint="second"', "loop"),
        ('mimic joint="slide"', 'mimic joint="none"', "no moving joint 'none'"),
        ("collision>", "visual>", "has 0 <collision> shapes"),
        (BALL, '<mesh filename="package://no/a.stl"/>', "collision mesh .*no/a.stl"),
        (BALL, '<mesh filename="toy.yaml"/>', "collision mesh .*toy.yaml"),
    ],
)
def test_a_fault_gets_one_line_and_nothing_on_stderr(load, capfd, old, new, message):
    with pytest.raises(AbotError, match=message) as caught:
        Guard(load(old, new))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("uri", "variable", "folder"),
    [
        ("share/parts/a.stl", "", ""),
        ("file://{}/share/parts/a.stl", "", ""),
        ("package://parts/a.stl", "AMENT_PREFIX_PATH", ""),
        ("package://parts/a.stl", "ROS_PACKAGE_PATH", "share"),
    ],
)
def test_a_mesh_is_found_scaled_and_checked(load, tmp_path, monkeypatch, uri, variable, folder):
    (tmp_path / "share/parts").mkdir(parents=True)
    (tmp_path / "share/parts/a.stl").write_text(STL)
    if variable:
        monkeypatch.setenv(variable, str(tmp_path / folder))
    guard = Guard(load(BALL, f'<mesh filename="{uri.format(tmp_path)}" scale=".001 .001 .001"/>'))
    sweep = np.array([[0.27, -1], [0.27, 1]])
    guard.check(sweep, {"lift": 0.31})
    with pytest.raises(AbotError, match="'base' and 'tip'"):
        guard.check(sweep, {"lift": 0.29})
