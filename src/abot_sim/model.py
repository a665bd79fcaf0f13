"""Turns a robot's URDF into a MuJoCo specification with servos, cameras, a floor and light."""

import mujoco

from abot_core.robot import Robot

TIMESTEP = 0.01
WHEELS = ("left_wheel", "right_wheel")
FIELD_OF_VIEW = {"scene": 66.0, "wrist": 90.0}
"""Vertical, in degrees."""

# Collision classes, as bits. A geom's `conaffinity` lists the classes that it touches.
GROUND, FURNITURE, CUBE = 1, 2, 4
_TOUCHES = {
    "chassis": FURNITURE | CUBE,
    "palm": FURNITURE | CUBE,
    "pad": GROUND | FURNITURE | CUBE,
    "tyre": GROUND,
    "caster": GROUND,
}
_HIDDEN_GROUP = 3


def robot_spec(robot: Robot) -> mujoco.MjSpec:
    """The robot on an empty floor. Each actuator is named after its joint."""
    spec = mujoco.MjSpec.from_file(str(robot.urdf))
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    _set_contacts(spec)
    _add_servos(spec, robot)
    if robot.base:
        _add_drive(spec)
    for camera in robot.cameras:
        spec.body(f"{camera.name}_camera").add_camera(
            name=camera.name, quat=[0, 1, 0, 0], fovy=FIELD_OF_VIEW[camera.name]
        )
    _add_surroundings(spec)
    return spec


def _set_contacts(spec: mujoco.MjSpec) -> None:
    """Keep only the contacts that a task can bring about: each pair costs time."""
    for geom in spec.geoms:
        if not geom.contype:
            continue
        part = geom.name.rpartition("_")[2]
        geom.group = _HIDDEN_GROUP
        geom.contype, geom.conaffinity = 0, _TOUCHES.get(part, 0)
        if part == "caster":
            geom.condim, geom.priority = 1, 1
        elif part == "pad":
            geom.priority = 1
            geom.solimp[:2] = 0.98, 0.995


def _add_servos(spec: mujoco.MjSpec, robot: Robot) -> None:
    for body in spec.body("arm_base").find_all("body"):
        body.gravcomp = 1
    for joint in spec.joints:
        # A clamped force is integrated explicitly, which is unstable at this timestep.
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        joint.armature = 0.5 if joint.type == mujoco.mjtJoint.mjJNT_SLIDE else 0.05
    for name in (joint.name for joint in robot.joints):
        stiffness, damping = (1500.0, 45.0) if name == "gripper" else (600.0, 15.0)
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=damping)
    for imported in list(spec.equalities):
        spec.delete(imported)
    mimic = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1="gripper_mimic", name2="gripper")
    mimic.data[:5] = 0, 1, 0, 0, 0
    mimic.solimp[:2] = 0.99, 0.999


def _add_drive(spec: mujoco.MjSpec) -> None:
    spec.body("base_link").add_freejoint(name="base")
    for name in WHEELS:
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_velocity(kv=10.0)


def _add_surroundings(spec: mujoco.MjSpec) -> None:
    spec.worldbody.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[20, 20, 40],
        rgba=[0.4, 0.4, 0.4, 1],
        contype=GROUND,
        conaffinity=0,
    )
    spec.stat.extent = 1.0
    visual = spec.visual
    visual.map.znear, visual.map.zfar = 0.01, 15.0
    visual.headlight.ambient = [0.65] * 3
    visual.headlight.diffuse = [0.4] * 3
    visual.headlight.specular = [0.0] * 3
    visual.quality.shadowsize = visual.quality.offsamples = 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 16, 2, 1
