<?xml version="1.0"?>
<!-- AgileX Piper with its gripper.
     Joint geometry: agx_arm_urdf (AgileX Robotics, MIT). The boxes and cylinders
     are fitted to enclose the collision shapes there. -->
<robot name="piper">
  <link name="base_link">
    <collision><origin xyz="-0.0075 0 0.0068"/><geometry><box size="0.096 0.081 0.014"/></geometry></collision>
    <collision><origin xyz="-0.0113 0 0.0471"/><geometry><box size="0.095 0.073 0.078"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base_link"/><child link="link1"/>
    <origin xyz="0 0 0.123"/><axis xyz="0 0 1"/>
    <limit lower="-2.618" upper="2.618" velocity="5" effort="100"/>
  </joint>
  <link name="link1">
    <collision><origin xyz="0.0001 0.002 -0.0065"/><geometry><box size="0.073 0.078 0.074"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0" rpy="1.5707963 -0.1357866 -3.1415926"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="3.1416" velocity="5" effort="100"/>
  </joint>
  <link name="link2">
    <collision><origin xyz="0.2657 -0.0136 0" rpy="0 0 0.6109"/><geometry><box size="0.111 0.068 0.098"/></geometry></collision>
    <collision><origin xyz="0.1579 -0.0298 0" rpy="0 0 1.3963"/><geometry><box size="0.046 0.192 0.055"/></geometry></collision>
    <collision><origin xyz="0.012 -0.0004 0"/><geometry><box size="0.087 0.065 0.098"/></geometry></collision>
    <collision><origin xyz="0.0621 -0.0117 0" rpy="0 0 1.3963"/><geometry><box size="0.045 0.044 0.087"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0.28503 0 0" rpy="0 0 -1.7938494"/><axis xyz="0 0 1"/>
    <limit lower="-2.9671" upper="0" velocity="5" effort="100"/>
  </joint>
  <link name="link3">
    <collision><origin xyz="-0.0248 -0.1741 0" rpy="-1.5708 -1.5708 0"/><geometry><cylinder radius="0.032" length="0.082"/></geometry></collision>
    <collision><origin xyz="-0.0207 -0.101 0"/><geometry><box size="0.037 0.086 0.046"/></geometry></collision>
    <collision><origin xyz="-0.0125 -0.0446 0"/><geometry><box size="0.054 0.045 0.081"/></geometry></collision>
    <collision><origin xyz="-0.0029 -0.0014 0.0004"/><geometry><box size="0.066 0.063 0.081"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="-0.02198 -0.25075 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.7453" upper="1.7453" velocity="5" effort="100"/>
  </joint>
  <link name="link4">
    <collision><origin xyz="-0.0022 0.002 -0.0271"/><geometry><box size="0.062 0.062 0.018"/></geometry></collision>
    <collision><origin xyz="0 0.0043 0.0033"/><geometry><box size="0.06 0.057 0.051"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0 0 0" rpy="-1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.2217" upper="1.2217" velocity="5" effort="100"/>
  </joint>
  <link name="link5">
    <collision><origin xyz="0 -0.0535 -0.0019"/><geometry><box size="0.058 0.074 0.061"/></geometry></collision>
    <collision><origin xyz="0 0.0011 -0.0282"/><geometry><box size="0.061 0.045 0.009"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="8.83e-05 -0.091 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.0944" upper="2.0944" velocity="5" effort="100"/>
  </joint>
  <link name="link6">
    <collision><origin xyz="0 0 0.0197"/><geometry><cylinder radius="0.029" length="0.048"/></geometry></collision>
    <collision><origin xyz="-0.0045 0 0.049"/><geometry><box size="0.076 0.165 0.022"/></geometry></collision>
    <collision><origin xyz="0 0 0.0603"/><geometry><box size="0.022 0.165 0.014"/></geometry></collision>
  </link>
  <joint name="gripper_joint1" type="prismatic">
    <parent link="link6"/><child link="gripper_link1"/>
    <origin xyz="0 0 0.1358" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="0.05" velocity="3" effort="10"/>
    <mimic joint="gripper" multiplier="0.5"/>
  </joint>
  <link name="gripper_link1">
    <collision><origin xyz="0 -0.0564 0.0142"/><geometry><box size="0.057 0.041 0.025"/></geometry></collision>
    <collision><origin xyz="0 -0.02 0.0069" rpy="1.4835 0 0"/><geometry><box size="0.035 0.014 0.042"/></geometry></collision>
  </link>
  <joint name="gripper_joint2" type="prismatic">
    <parent link="link6"/><child link="gripper_link2"/>
    <origin xyz="0 0 0.1358" rpy="1.5707963 0 -3.1415926"/><axis xyz="0 0 -1"/>
    <limit lower="-0.05" upper="0" velocity="3" effort="10"/>
    <mimic joint="gripper" multiplier="-0.5"/>
  </joint>
  <link name="gripper_link2">
    <collision><origin xyz="0 -0.0564 0.0142"/><geometry><box size="0.057 0.041 0.025"/></geometry></collision>
    <collision><origin xyz="0 -0.02 0.0069" rpy="1.4835 0 0"/><geometry><box size="0.035 0.014 0.042"/></geometry></collision>
  </link>
  <!-- The driver's gripper joint is the whole opening. Each finger moves by half of it. -->
  <joint name="gripper" type="prismatic">
    <parent link="link6"/><child link="gripper_opening"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.1" velocity="3" effort="10"/>
  </joint>
  <link name="gripper_opening"/>
  <joint name="tool_joint" type="fixed">
    <parent link="link6"/><child link="tool"/>
    <origin xyz="0 0 0.1358"/>
  </joint>
  <link name="tool"/>
</robot>
