<?xml version="1.0"?>
<!-- Camera links are optical frames: z forward, x right, y down. -->
<robot name="sim_mobile">
  <mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco>
  <material name="shell"><color rgba="0.85 0.85 0.85 1"/></material>
  <material name="dark"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.01 0 0.06"/>
      <mass value="40"/>
      <inertia ixx="0.4" iyy="0.4" izz="0.4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.17" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <collision name="chassis">
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.17" length="0.1"/></geometry>
    </collision>
    <collision name="front_caster">
      <origin xyz="0.14 0 0.02"/>
      <geometry><sphere radius="0.02"/></geometry>
    </collision>
    <collision name="rear_caster">
      <origin xyz="-0.14 0 0.02"/>
      <geometry><sphere radius="0.02"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.115 0 0.225"/>
      <geometry><box size="0.02 0.02 0.21"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.115 0 0.225"/>
      <geometry><box size="0.02 0.02 0.21"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel_link"/>
    <origin xyz="0 0.12 0.05"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="left_wheel_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.03"/></geometry>
      <material name="dark"/>
    </visual>
    <collision name="left_tyre">
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel_link"/>
    <origin xyz="0 -0.12 0.05"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.570796 0 0"/>
      <geometry><cylinder radius="0.05" length="0.03"/></geometry>
      <material name="dark"/>
    </visual>
    <collision name="right_tyre">
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <joint name="scene_camera_mount" type="fixed">
    <parent link="base_link"/>
    <child link="scene_camera"/>
    <origin xyz="0.13 0 0.34" rpy="-1.99 0 -1.570796"/>
  </joint>
  <link name="scene_camera"/>
  <joint name="arm_mount" type="fixed">
    <parent link="base_link"/>
    <child link="arm_base"/>
    <origin xyz="0 0 0.12"/>
  </joint>

  <!-- The arm. At zero it points along +x; a positive pitch lowers it. -->
  <link name="arm_base">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="1.0"/>
      <inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.11"/>
      <geometry><box size="0.07 0.07 0.22"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.11"/>
      <geometry><box size="0.07 0.07 0.22"/></geometry>
    </collision>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="arm_base"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.28"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.1" upper="2.1" velocity="2.0" effort="100"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.4"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.015"/>
      <geometry><box size="0.07 0.07 0.09"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.015"/>
      <geometry><box size="0.07 0.07 0.09"/></geometry>
    </collision>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="0.5" velocity="2.0" effort="100"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="0.4"/>
      <inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.045 0.045"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.045 0.045"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.3 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0.1" upper="2.6" velocity="2.0" effort="100"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="0.3"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.035 0.035"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.035 0.035"/></geometry>
    </collision>
  </link>
  <joint name="wrist_pitch" type="revolute">
    <parent link="forearm"/>
    <child link="wrist_1"/>
    <origin xyz="0.3 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="2.0" velocity="2.0" effort="100"/>
  </joint>
  <link name="wrist_1">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.04 0.045 0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.04 0.045 0.04"/></geometry>
    </collision>
  </link>
  <joint name="wrist_yaw" type="revolute">
    <parent link="wrist_1"/>
    <child link="wrist_2"/>
    <origin xyz="0.02 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.1" upper="1.1" velocity="2.0" effort="100"/>
  </joint>
  <link name="wrist_2">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_2"/>
    <child link="hand"/>
    <origin xyz="0.02 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.1" upper="2.1" velocity="2.0" effort="100"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.15"/>
      <inertia ixx="0.0003" iyy="0.0003" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.03 0.14 0.03"/></geometry>
      <material name="shell"/>
    </visual>
    <collision name="palm">
      <origin xyz="0 0 0"/>
      <geometry><box size="0.03 0.14 0.03"/></geometry>
    </collision>
  </link>
  <joint name="gripper" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0.015 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.002" upper="0.057" velocity="0.3" effort="50"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0.06 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.04 0.008 0"/>
      <geometry><box size="0.08 0.008 0.01"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.1 0.006 0"/>
      <geometry><box size="0.04 0.012 0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <collision name="left_pad">
      <origin xyz="0.1 0.006 0"/>
      <geometry><box size="0.04 0.012 0.04"/></geometry>
    </collision>
  </link>
  <joint name="gripper_mimic" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0.015 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.002" upper="0.057" velocity="0.3" effort="50"/>
    <mimic joint="gripper"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0.06 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.04 -0.008 0"/>
      <geometry><box size="0.08 0.008 0.01"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.1 -0.006 0"/>
      <geometry><box size="0.04 0.012 0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <collision name="right_pad">
      <origin xyz="0.1 -0.006 0"/>
      <geometry><box size="0.04 0.012 0.04"/></geometry>
    </collision>
  </link>
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0.115 0 0"/>
  </joint>
  <link name="tool"/>
  <joint name="wrist_camera_mount" type="fixed">
    <parent link="hand"/>
    <child link="wrist_camera"/>
    <origin xyz="0.016 0 0" rpy="-1.570796 0 -1.570796"/>
  </joint>
  <link name="wrist_camera"/>
</robot>
