# Two Franka FR3 side by side, each with a Robotiq 2F-85. Not tried on hardware.
# The distance between the arms is in dual_fr3.urdf: set it to yours.
format: 1
name: dual_fr3
rate: 10
urdf: dual_fr3.urdf
joint_states:
  - /left/franka/joint_states
  - /left/gripper/joint_states
  - /right/franka/joint_states
  - /right/gripper/joint_states

# Examples: name your own cameras.
cameras:
  - {name: scene, slot: scene_0, topic: /scene/camera/color/image_raw, height: 96, width: 128}
  - {name: left_wrist, slot: wrist_0, topic: /left/camera/color/image_raw, height: 96, width: 128}
  - {name: right_wrist, slot: wrist_1, topic: /right/camera/color/image_raw, height: 96, width: 128}

groups:
  - name: left_arm
    interface: follow_joint_trajectory
    topic: /left/fr3_arm_controller/follow_joint_trajectory
    tool: left_fr3_tool
    workspace: {min: [-0.3, -0.35, 0.0], max: [0.9, 1.1, 1.1]}  # The table is at z = 0.
    joints:
      - {name: left_fr3_joint1, min: -2.69, max: 2.69, speed: 0.8, acceleration: 3.75}
      - {name: left_fr3_joint2, min: -1.73, max: 1.73, speed: 0.6, acceleration: 1.875}
      - {name: left_fr3_joint3, min: -2.85, max: 2.85, speed: 0.8, acceleration: 2.5}
      - {name: left_fr3_joint4, min: -2.99, max: -0.2, speed: 0.8, acceleration: 3.125}
      - {name: left_fr3_joint5, min: -2.75, max: 2.75, speed: 1.0, acceleration: 3.75}
      - {name: left_fr3_joint6, min: 0.6, max: 4.46, speed: 1.0, acceleration: 5.0}
      - {name: left_fr3_joint7, min: -2.96, max: 2.96, speed: 1.0, acceleration: 5.0}
  - name: right_arm
    interface: follow_joint_trajectory
    topic: /right/fr3_arm_controller/follow_joint_trajectory
    tool: right_fr3_tool
    workspace: {min: [-0.3, -1.1, 0.0], max: [0.9, 0.35, 1.1]}  # The table is at z = 0.
    joints:
      - {name: right_fr3_joint1, min: -2.69, max: 2.69, speed: 0.8, acceleration: 3.75}
      - {name: right_fr3_joint2, min: -1.73, max: 1.73, speed: 0.6, acceleration: 1.875}
      - {name: right_fr3_joint3, min: -2.85, max: 2.85, speed: 0.8, acceleration: 2.5}
      - {name: right_fr3_joint4, min: -2.99, max: -0.2, speed: 0.8, acceleration: 3.125}
      - {name: right_fr3_joint5, min: -2.75, max: 2.75, speed: 1.0, acceleration: 3.75}
      - {name: right_fr3_joint6, min: 0.6, max: 4.46, speed: 1.0, acceleration: 5.0}
      - {name: right_fr3_joint7, min: -2.96, max: 2.96, speed: 1.0, acceleration: 5.0}

# 0 is open.
grippers:
  - name: left_gripper
    interface: parallel_gripper_command
    topic: /left/gripper/robotiq_gripper_controller/gripper_cmd
    effort: 40
    joints:
      - {name: left_robotiq_85_left_knuckle_joint, min: 0.0, max: 0.79, speed: 0.5, acceleration: 10.0}
  - name: right_gripper
    interface: parallel_gripper_command
    topic: /right/gripper/robotiq_gripper_controller/gripper_cmd
    effort: 40
    joints:
      - {name: right_robotiq_85_left_knuckle_joint, min: 0.0, max: 0.79, speed: 0.5, acceleration: 10.0}

safety:
  # Close by design, and never in the way of each other.
  allowed_contacts:
    - [left_fr3_link5, left_fr3_link7]
    - [right_fr3_link5, right_fr3_link7]

poses:
  home:
    left_fr3_joint1: 0
    left_fr3_joint2: -0.785
    left_fr3_joint3: 0
    left_fr3_joint4: -2.356
    left_fr3_joint5: 0
    left_fr3_joint6: 1.571
    left_fr3_joint7: 0
    right_fr3_joint1: 0
    right_fr3_joint2: -0.785
    right_fr3_joint3: 0
    right_fr3_joint4: -2.356
    right_fr3_joint5: 0
    right_fr3_joint6: 1.571
    right_fr3_joint7: 0
