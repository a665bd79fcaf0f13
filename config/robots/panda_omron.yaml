# robosuite's PandaOmron, the robot of RoboCasa. It takes the released checkpoints through IK.
# It exists only in simulation, so the topics are those that ros2_control would have.
format: 1
name: panda_omron
rate: 20
urdf: panda_omron.urdf
joint_states: /joint_states

cameras:
  - {name: left, slot: scene_0, topic: /camera/left/image_raw, height: 256, width: 256}
  - {name: right, slot: scene_1, topic: /camera/right/image_raw, height: 256, width: 256}
  - {name: wrist, slot: wrist_0, topic: /camera/wrist/image_raw, height: 256, width: 256}

base:
  topic: /cmd_vel
  odometry: /odom
  drive: holonomic
  speed: 0.75
  turn_rate: 1.35
  acceleration: 4.0
  turn_acceleration: 15.0

groups:
  - name: torso
    topic: /torso_controller/joint_trajectory
    joints:
      - {name: torso_height, unit: m, min: 0.0, max: 0.34, speed: 0.55, acceleration: 5.0}
  - name: arm
    topic: /arm_controller/joint_trajectory
    tool: tool
    joints:
      - {name: joint1, min: -2.8973, max: 2.8973, speed: 2.175, acceleration: 15.0}
      - {name: joint2, min: -1.7628, max: 1.7628, speed: 2.175, acceleration: 7.5}
      - {name: joint3, min: -2.8973, max: 2.8973, speed: 2.175, acceleration: 10.0}
      - {name: joint4, min: -3.0718, max: -0.0698, speed: 2.175, acceleration: 12.5}
      - {name: joint5, min: -2.8973, max: 2.8973, speed: 2.61, acceleration: 15.0}
      - {name: joint6, min: -0.0175, max: 3.7525, speed: 2.61, acceleration: 20.0}
      - {name: joint7, min: -2.8973, max: 2.8973, speed: 2.61, acceleration: 20.0}

grippers:
  - name: gripper
    topic: /gripper_controller/joint_trajectory
    joints:
      # Metres from the centre to each pad: the opening is twice this.
      - {name: finger, unit: m, min: 0.0, max: 0.04, speed: 0.2, acceleration: 4.0}

poses:
  # Where RoboCasa starts its episodes.
  home: {torso_height: 0.0, joint1: -0.016, joint2: -1.034, joint3: -0.024, joint4: -2.276,
         joint5: 0.039, joint6: 1.516, joint7: 0.696, finger: 0.04}

end_effector:
  group: arm
  gripper: gripper
  torso: torso
  cameras:
    robot0_agentview_left: left
    robot0_agentview_right: right
    robot0_eye_in_hand: wrist
    agentview_rgb: left
    eye_in_hand_rgb: wrist
