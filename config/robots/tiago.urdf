<?xml version="1.0"?>
<!-- PAL TIAGo with the 2017 wrist, a force sensor and the PAL gripper. Wheels are part of the base.
     Joint geometry: tiago_description 4.2.4, pmb2_description 5.0.16 and
     pal_gripper_description 3.1.0 (PAL Robotics, Apache-2.0). The boxes and cylinders
     are fitted to enclose the collision shapes there. -->
<robot name="tiago">
  <link name="base_footprint"/>
  <joint name="base_footprint_joint" type="fixed">
    <parent link="base_footprint"/><child link="base_link"/>
    <origin xyz="0 0 0.0985"/>
  </joint>
  <link name="base_link">
    <collision><origin xyz="-0.2113 0 0.1332"/><geometry><box size="0.078 0.345 0.464"/></geometry></collision>
    <collision><origin xyz="0.0277 0 0.0228"/><geometry><box size="0.445 0.602 0.243"/></geometry></collision>
    <collision><origin xyz="0.0003 0 0.1566" rpy="0 0 0.7854"/><geometry><cylinder radius="0.251" length="0.09"/></geometry></collision>
  </link>
  <joint name="torso_fixed_joint" type="fixed">
    <parent link="base_link"/><child link="torso_fixed_link"/>
    <origin xyz="-0.062 0 0.193"/>
  </joint>
  <link name="torso_fixed_link">
    <collision><origin xyz="0.005 0 0.05"/><geometry><box size="0.261 0.251 0.101"/></geometry></collision>
    <collision><origin xyz="0.21 0 0.02"/><geometry><box size="0.151 0.251 0.041"/></geometry></collision>
  </link>
  <joint name="torso_fixed_column_joint" type="fixed">
    <parent link="base_link"/><child link="torso_fixed_column_link"/>
    <origin xyz="-0.062 0 0.195"/>
  </joint>
  <link name="torso_fixed_column_link">
    <collision><origin xyz="0 0 0.275"/><geometry><box size="0.231 0.231 0.551"/></geometry></collision>
  </link>
  <joint name="torso_lift_joint" type="prismatic">
    <parent link="torso_fixed_link"/><child link="torso_lift_link"/>
    <origin xyz="0 0 0.597"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="0.35" velocity="0.07" effort="2000"/>
  </joint>
  <link name="torso_lift_link">
    <collision><origin xyz="0.0009 0 -0.3482"/><geometry><box size="0.231 0.251 0.238"/></geometry></collision>
    <collision><origin xyz="-0.0229 0.0003 -0.1196"/><geometry><box size="0.28 0.335 0.24"/></geometry></collision>
    <collision><origin xyz="0.1541 0.0143 -0.2117"/><geometry><cylinder radius="0.056" length="0.096"/></geometry></collision>
    <collision><origin xyz="0.1595 -0.0001 -0.0608"/><geometry><box size="0.161 0.131 0.122"/></geometry></collision>
  </link>
  <joint name="head_1_joint" type="revolute">
    <parent link="torso_lift_link"/><child link="head_1_link"/>
    <origin xyz="0.182 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.309" upper="1.309" velocity="3" effort="5.197"/>
  </joint>
  <link name="head_1_link">
    <collision><origin xyz="0.01 0 0.0885"/><geometry><box size="0.16 0.087 0.17"/></geometry></collision>
  </link>
  <joint name="head_2_joint" type="revolute">
    <parent link="head_1_link"/><child link="head_2_link"/>
    <origin xyz="0.005 0 0.098" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.0472" upper="0.7854" velocity="3" effort="2.77"/>
  </joint>
  <link name="head_2_link">
    <collision><origin xyz="0.0162 -0.0258 -0.0001"/><geometry><box size="0.137 0.045 0.195"/></geometry></collision>
    <collision><origin xyz="0.012 0.0591 0"/><geometry><box size="0.193 0.132 0.261"/></geometry></collision>
  </link>
  <joint name="arm_1_joint" type="revolute">
    <parent link="torso_lift_link"/><child link="arm_1_link"/>
    <origin xyz="0.15505 0.014 -0.151" rpy="0 0 -1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="2.7489" velocity="1.95" effort="43"/>
  </joint>
  <link name="arm_1_link">
    <collision><origin xyz="0.1101 0.0425 -0.026" rpy="0 0 0.1745"/><geometry><box size="0.141 0.075 0.114"/></geometry></collision>
    <collision><origin xyz="0.0015 0.0002 0.013"/><geometry><box size="0.107 0.104 0.051"/></geometry></collision>
    <collision><origin xyz="0.0677 -0.0008 -0.0104"/><geometry><box size="0.038 0.086 0.09"/></geometry></collision>
  </link>
  <joint name="arm_2_joint" type="revolute">
    <parent link="arm_1_link"/><child link="arm_2_link"/>
    <origin xyz="0.125 0.0195 -0.031" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.5708" upper="1.0908" velocity="1.95" effort="43"/>
  </joint>
  <link name="arm_2_link">
    <collision><origin xyz="-0.0172 -0.0001 0.0101"/><geometry><box size="0.07 0.104 0.093"/></geometry></collision>
    <collision><origin xyz="0.0466 0 0.002"/><geometry><box size="0.07 0.103 0.107"/></geometry></collision>
  </link>
  <joint name="arm_3_joint" type="revolute">
    <parent link="arm_2_link"/><child link="arm_3_link"/>
    <origin xyz="0.0895 0 -0.0015" rpy="-1.5707963 0 1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="-3.5343" upper="1.5708" velocity="2.35" effort="26"/>
  </joint>
  <link name="arm_3_link">
    <collision><origin xyz="-0.0625 0.0113 -0.1613"/><geometry><box size="0.02 0.086 0.2"/></geometry></collision>
    <collision><origin xyz="-0.0146 0.0164 -0.2544"/><geometry><box size="0.091 0.081 0.04"/></geometry></collision>
    <collision><origin xyz="-0.0058 0.0044 -0.1168"/><geometry><box size="0.109 0.109 0.252"/></geometry></collision>
  </link>
  <joint name="arm_4_joint" type="revolute">
    <parent link="arm_3_link"/><child link="arm_4_link"/>
    <origin xyz="-0.02 -0.027 -0.222" rpy="-1.5707963 -1.5707963 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.3927" upper="2.3562" velocity="2.35" effort="26"/>
  </joint>
  <link name="arm_4_link">
    <collision><origin xyz="-0.0835 0.0092 0.0228"/><geometry><box size="0.217 0.122 0.109"/></geometry></collision>
    <collision><origin xyz="0.0346 0.0003 0.0101"/><geometry><box size="0.035 0.098 0.078"/></geometry></collision>
  </link>
  <joint name="arm_5_joint" type="revolute">
    <parent link="arm_4_link"/><child link="arm_5_link"/>
    <origin xyz="-0.162 0.02 0.027" rpy="2.5261129 -1.5707963 -2.5261129"/><axis xyz="0 0 1"/>
    <limit lower="-2.0944" upper="2.0944" velocity="1.95" effort="3"/>
  </joint>
  <link name="arm_5_link">
    <collision><origin xyz="-0.0055 0.0004 0.0906"/><geometry><cylinder radius="0.069" length="0.206"/></geometry></collision>
  </link>
  <joint name="arm_6_joint" type="revolute">
    <parent link="arm_5_link"/><child link="arm_6_link"/>
    <origin xyz="0 0 0.15" rpy="0 -1.5707963 -1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="-1.4137" upper="1.4137" velocity="1.76" effort="6.6"/>
  </joint>
  <link name="arm_6_link">
    <collision><origin xyz="0.0135 0 -0.0001"/><geometry><box size="0.11 0.085 0.042"/></geometry></collision>
  </link>
  <joint name="arm_7_joint" type="revolute">
    <parent link="arm_6_link"/><child link="arm_7_link"/>
    <origin xyz="0 0 0" rpy="1.5707963 0 1.5707963"/><axis xyz="0 0 1"/>
    <limit lower="-2.0944" upper="2.0944" velocity="1.76" effort="6.6"/>
  </joint>
  <link name="arm_7_link"/>
  <joint name="arm_tool_joint" type="fixed">
    <parent link="arm_7_link"/><child link="arm_tool_link"/>
    <origin xyz="0 0 0.046" rpy="1.5707963 -1.5707963 -3.1415927"/>
  </joint>
  <link name="arm_tool_link">
    <collision><origin xyz="0.012 0 0" rpy="1.5708 0 1.5708"/><geometry><cylinder radius="0.026" length="0.028"/></geometry></collision>
  </link>
  <joint name="gripper_joint" type="fixed">
    <parent link="arm_tool_link"/><child link="gripper_link"/>
    <origin xyz="0.030575 0 0" rpy="-2.229143 1.5707963 0.9124497"/>
  </joint>
  <link name="gripper_link">
    <collision><origin xyz="-0.0053 0 -0.0399"/><geometry><box size="0.093 0.079 0.117"/></geometry></collision>
    <collision><origin xyz="0.0439 0.0065 -0.0445"/><geometry><box size="0.016 0.066 0.108"/></geometry></collision>
  </link>
  <joint name="gripper_grasping_frame_joint" type="fixed">
    <parent link="gripper_link"/><child link="gripper_grasping_frame"/>
    <origin xyz="0 0 -0.12" rpy="1.5707927 1.5707927 3.1415927"/>
  </joint>
  <link name="gripper_grasping_frame"/>
  <joint name="gripper_left_finger_joint" type="prismatic">
    <parent link="gripper_link"/><child link="gripper_left_finger_link"/>
    <origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.045" velocity="0.05" effort="16"/>
  </joint>
  <link name="gripper_left_finger_link">
    <collision><origin xyz="-0.005 0 -0.1719"/><geometry><box size="0.011 0.051 0.097"/></geometry></collision>
    <collision><origin xyz="-0.005 0 -0.1169"/><geometry><box size="0.011 0.051 0.014"/></geometry></collision>
  </link>
  <joint name="gripper_right_finger_joint" type="prismatic">
    <parent link="gripper_link"/><child link="gripper_right_finger_link"/>
    <origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.045" velocity="0.05" effort="16"/>
  </joint>
  <link name="gripper_right_finger_link">
    <collision><origin xyz="0.005 0 -0.1719"/><geometry><box size="0.011 0.051 0.097"/></geometry></collision>
    <collision><origin xyz="0.005 0 -0.1169"/><geometry><box size="0.011 0.051 0.014"/></geometry></collision>
  </link>
</robot>
