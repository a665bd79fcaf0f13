# Franka FR3 with the Franka Hand, on franka_ros2. Not tried on hardware.
format: 1
name: fr3
rate: 10
urdf: fr3.urdf
joint_states: [/franka/joint_states, /franka_gripper/joint_states]

# Examples: name your own cameras.
cameras:
  - {name: scene, slot: scene_0, topic: /scene/camera/color/image_raw, height: 96, width: 128}
  - {name: wrist, slot: wrist_0, topic: /wrist/camera/color/image_raw, height: 96, width: 128}

groups:
  - name: arm
    topic: /fr3_arm_controller/joint_trajectory
    tool: fr3_hand_tcp
    workspace: {min: [-0.3, -0.8, 0.0], max: [0.9, 0.8, 1.1]}  # The table is at z = 0.
    joints:
      - {name: fr3_joint1, min: -2.69, max: 2.69, speed: 0.8, acceleration: 3.75}
      - {name: fr3_joint2, min: -1.73, max: 1.73, speed: 0.6, acceleration: 1.875}
      - {name: fr3_joint3, min: -2.85, max: 2.85, speed: 0.8, acceleration: 2.5}
      - {name: fr3_joint4, min: -2.99, max: -0.2, speed: 0.8, acceleration: 3.125}
      - {name: fr3_joint5, min: -2.75, max: 2.75, speed: 1.0, acceleration: 3.75}
      - {name: fr3_joint6, min: 0.6, max: 4.46, speed: 1.0, acceleration: 5.0}
      - {name: fr3_joint7, min: -2.96, max: 2.96, speed: 1.0, acceleration: 5.0}

grippers:
  - name: hand
    interface: gripper_command
    topic: /franka_gripper/gripper_action
    effort: 20
    joints:
      # Half the opening. The driver refuses a goal past the width that it measured when homing.
      - {name: fr3_finger_joint1, unit: m, min: 0.0, max: 0.039, speed: 0.05, acceleration: 1.0}

safety:
  # Close by design, and never in the way of each other.
  allowed_contacts:
    - [fr3_link5, fr3_link7]

poses:
  home:
    fr3_joint1: 0
    fr3_joint2: -0.785
    fr3_joint3: 0
    fr3_joint4: -2.356
    fr3_joint5: 0
    fr3_joint6: 1.571
    fr3_joint7: 0.785
