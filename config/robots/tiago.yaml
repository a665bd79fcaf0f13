# PAL TIAGo with the PAL gripper, on tiago_robot (Humble). Not tried on hardware.
format: 1
name: tiago
rate: 10
urdf: tiago.urdf
joint_states: /joint_states

cameras:
  - {name: head, slot: scene_0, topic: /head_front_camera/rgb/image_raw, height: 96, width: 128}

base:
  topic: /cmd_vel  # twist_mux's lowest priority, so the joystick overrides it.
  message: Twist
  odometry: /mobile_base_controller/odom
  speed: 0.3
  reverse_speed: 0.2
  turn_rate: 0.6
  acceleration: 0.5
  turn_acceleration: 1.0
  timeout: 0.25

groups:
  - name: torso
    topic: /torso_controller/joint_trajectory
    joints:
      - {name: torso_lift_joint, unit: m, min: 0.0, max: 0.35, speed: 0.05, acceleration: 0.2}
  - name: arm
    topic: /arm_controller/joint_trajectory
    tool: gripper_grasping_frame
    workspace: {min: [-0.3, -0.9, 0.05], max: [1.1, 0.9, 1.7]}  # From the floor under the base.
    joints:
      - {name: arm_1_joint, min: 0.07, max: 2.67, speed: 0.8, acceleration: 3.0}
      - {name: arm_2_joint, min: -1.5, max: 1.02, speed: 0.8, acceleration: 3.0}
      - {name: arm_3_joint, min: -3.46, max: 1.5, speed: 0.8, acceleration: 3.0}
      - {name: arm_4_joint, min: -0.32, max: 2.28, speed: 0.8, acceleration: 3.0}
      - {name: arm_5_joint, min: -2.07, max: 2.07, speed: 0.8, acceleration: 3.0}
      - {name: arm_6_joint, min: -1.39, max: 1.39, speed: 0.8, acceleration: 3.0}
      - {name: arm_7_joint, min: -2.07, max: 2.07, speed: 0.8, acceleration: 3.0}
  - name: head
    topic: /head_controller/joint_trajectory
    joints:
      - {name: head_1_joint, min: -1.23, max: 1.23, speed: 0.8, acceleration: 3.0}
      - {name: head_2_joint, min: -0.97, max: 0.71, speed: 0.8, acceleration: 3.0}

grippers:
  - name: gripper
    topic: /gripper_controller/joint_trajectory
    joints:
      - {name: gripper_left_finger_joint, unit: m, min: 0.001, max: 0.044, speed: 0.05, acceleration: 1.0}
      - {name: gripper_right_finger_joint, unit: m, min: 0.001, max: 0.044, speed: 0.05, acceleration: 1.0}

safety:
  # Close by design, and never in the way of each other.
  allowed_contacts:
    - [base_link, torso_lift_link]
    - [torso_fixed_column_link, torso_lift_link]
    - [torso_lift_link, head_2_link]
    - [torso_fixed_column_link, arm_1_link]
    - [torso_lift_link, arm_2_link]
    - [arm_1_link, arm_3_link]
    - [arm_5_link, arm_tool_link]
    - [arm_5_link, gripper_link]
    - [arm_6_link, gripper_link]

poses:
  home:  # The arm bent in front of the body, clear of the base.
    torso_lift_joint: 0.25
    arm_1_joint: 0.2
    arm_2_joint: 0.35
    arm_3_joint: -0.2
    arm_4_joint: 1.94
    arm_5_joint: -1.57
    arm_6_joint: 1.37
    arm_7_joint: 0
    head_1_joint: 0
    head_2_joint: 0
