# AgileX Piper with its gripper, on piper_ros. Not tried on hardware.
format: 1
name: piper
rate: 10
urdf: piper.urdf
joint_states: /joint_states_single

# Examples: name your own cameras.
cameras:
  - {name: scene, slot: scene_0, topic: /scene/camera/color/image_raw, height: 96, width: 128}
  - {name: wrist, slot: wrist_0, topic: /wrist/camera/color/image_raw, height: 96, width: 128}

groups:
  - name: arm
    interface: joint_state
    topic: /joint_ctrl_single
    speed_percent: 50
    tool: tool
    workspace: {min: [-0.2, -0.65, 0.0], max: [0.7, 0.65, 0.8]}  # The table is at z = 0.
    joints:
      - {name: joint1, min: -2.57, max: 2.57, speed: 0.8, acceleration: 4.0}
      - {name: joint2, min: 0.0, max: 3.09, speed: 0.8, acceleration: 4.0}
      - {name: joint3, min: -2.92, max: 0.0, speed: 0.8, acceleration: 4.0}
      - {name: joint4, min: -1.7, max: 1.7, speed: 1.0, acceleration: 4.0}
      - {name: joint5, min: -1.2, max: 1.2, speed: 1.0, acceleration: 4.0}
      - {name: joint6, min: -2.05, max: 2.05, speed: 1.0, acceleration: 4.0}

grippers:
  # The driver reads the gripper from the arm's message, as its seventh position.
  - name: gripper
    interface: joint_state
    topic: /joint_ctrl_single
    joints:
      # The whole opening. Raise max to 0.1 for the wide gripper.
      - {name: gripper, unit: m, min: 0.0, max: 0.07, speed: 0.1, acceleration: 2.0}

safety:
  # Close by design, and never in the way of each other.
  allowed_contacts:
    - [base_link, link2]
    - [link3, link5]

poses:
  home:
    joint1: 0
    joint2: 1.0
    joint3: -1.0
    joint4: 0
    joint5: 0.9
    joint6: 0
