# Simulated: a differential drive with a 6-joint arm and a gripper.
format: 1
name: sim_mobile
rate: 10
urdf: sim_mobile.urdf
joint_states: /joint_states

cameras:
  - {name: scene, slot: scene_0, topic: /camera/scene/image_raw, height: 64, width: 64}
  - {name: wrist, slot: wrist_0, topic: /camera/wrist/image_raw, height: 64, width: 64}

base:
  topic: /cmd_vel
  odometry: /odom
  speed: 0.5
  turn_rate: 1.5
  acceleration: 1.5
  turn_acceleration: 5.0

groups:
  - name: arm
    topic: /arm_controller/joint_trajectory
    tool: tool
    # Table tops are at z = 0.12. A command may press a little past them.
    workspace: {min: [-0.2, -0.75, 0.04], max: [0.8, 0.75, 0.92]}
    joints:
      - {name: shoulder_pan, min: -2.0, max: 2.0, speed: 1.5, acceleration: 15.0}
      - {name: shoulder_lift, min: -1.7, max: 0.4, speed: 1.5, acceleration: 15.0}
      - {name: elbow, min: 0.2, max: 2.5, speed: 1.5, acceleration: 15.0}
      - {name: wrist_pitch, min: -0.8, max: 1.9, speed: 1.5, acceleration: 15.0}
      - {name: wrist_yaw, min: -1.0, max: 1.0, speed: 1.5, acceleration: 15.0}
      - {name: wrist_roll, min: -2.0, max: 2.0, speed: 1.5, acceleration: 15.0}

grippers:
  - name: gripper
    topic: /gripper_controller/joint_trajectory
    joints:
      # Metres from the centre to each pad: the opening is twice this.
      - {name: gripper, unit: m, min: 0.0, max: 0.055, speed: 0.2, acceleration: 4.0}

poses:
  home:
    {shoulder_pan: 0, shoulder_lift: -0.844, elbow: 1.290, wrist_pitch: 1.125, wrist_yaw: 0, wrist_roll: 0}
