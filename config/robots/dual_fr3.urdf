<?xml version="1.0"?>
<!-- Two Franka FR3 with Robotiq 2F-85 grippers. Set left_mount and right_mount to where yours stand.
     Joint geometry: franka_description 1.0.1 (Franka Robotics, Apache-2.0) and
     robotiq_description (PickNik, BSD-3-Clause). The boxes and cylinders
     are fitted to enclose the collision shapes there. A gripper's shapes hold its fingers at any opening. -->
<robot name="dual_fr3">
  <link name="table"/>

  <joint name="left_mount" type="fixed">
    <parent link="table"/><child link="left_fr3_link0"/>
    <origin xyz="0 0.35 0"/>
  </joint>
  <link name="left_fr3_link0">
    <collision><origin xyz="-0.0414 -0.0003 0.0107"/><geometry><box size="0.224 0.189 0.022"/></geometry></collision>
    <collision><origin xyz="-0.0336 -0.0006 0.0767"/><geometry><box size="0.202 0.153 0.127"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint1" type="revolute">
    <parent link="left_fr3_link0"/><child link="left_fr3_link1"/>
    <origin xyz="0 0 0.333"/><axis xyz="0 0 1"/>
    <limit lower="-2.7437" upper="2.7437" velocity="2.62" effort="87"/>
  </joint>
  <link name="left_fr3_link1">
    <collision><origin xyz="0.0002 -0.0152 -0.1279"/><geometry><box size="0.111 0.141 0.129"/></geometry></collision>
    <collision><origin xyz="0 -0.065 -0.0087"/><geometry><box size="0.111 0.13 0.129"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint2" type="revolute">
    <parent link="left_fr3_link1"/><child link="left_fr3_link2"/>
    <origin xyz="0 0 0" rpy="-1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.7837" upper="1.7837" velocity="2.62" effort="87"/>
  </joint>
  <link name="left_fr3_link2">
    <collision><origin xyz="0.0005 -0.1293 0.0152" rpy="-1.5708 -1.5708 0"/><geometry><cylinder radius="0.071" length="0.13"/></geometry></collision>
    <collision><origin xyz="0.0001 -0.0087 0.0645"/><geometry><box size="0.111 0.131 0.129"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint3" type="revolute">
    <parent link="left_fr3_link2"/><child link="left_fr3_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.9007" upper="2.9007" velocity="2.62" effort="87"/>
  </joint>
  <link name="left_fr3_link3">
    <collision><origin xyz="0.0028 0.008 -0.0689"/><geometry><box size="0.118 0.127 0.109"/></geometry></collision>
    <collision><origin xyz="0.0772 0.0384 -0.0066" rpy="0 0.6981 0"/><geometry><box size="0.111 0.147 0.124"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint4" type="revolute">
    <parent link="left_fr3_link3"/><child link="left_fr3_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.0421" upper="-0.1518" velocity="2.62" effort="87"/>
  </joint>
  <link name="left_fr3_link4">
    <collision><origin xyz="-0.0789 0.0682 0.0083"/><geometry><box size="0.118 0.113 0.127"/></geometry></collision>
    <collision><origin xyz="-0.0045 0.0046 0.038" rpy="0 0 0.6981"/><geometry><box size="0.111 0.124 0.145"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint5" type="revolute">
    <parent link="left_fr3_link4"/><child link="left_fr3_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.8065" upper="2.8065" velocity="5.26" effort="12"/>
  </joint>
  <link name="left_fr3_link5">
    <collision><origin xyz="0.0002 0.075 -0.007" rpy="-1.5708 -1.5708 0"/><geometry><cylinder radius="0.061" length="0.115"/></geometry></collision>
    <collision><origin xyz="0.0001 0.0951 -0.0756" rpy="1.309 0 0"/><geometry><box size="0.08 0.157 0.047"/></geometry></collision>
    <collision><origin xyz="0.0004 0.0189 -0.221"/><geometry><box size="0.111 0.146 0.077"/></geometry></collision>
    <collision><origin xyz="-0.0002 0.0355 -0.1643"/><geometry><box size="0.09 0.133 0.055"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint6" type="revolute">
    <parent link="left_fr3_link5"/><child link="left_fr3_link6"/>
    <origin xyz="0 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.5445" upper="4.5169" velocity="4.18" effort="12"/>
  </joint>
  <link name="left_fr3_link6">
    <collision><origin xyz="-0.0013 0.0116 0.0182"/><geometry><box size="0.095 0.119 0.075"/></geometry></collision>
    <collision><origin xyz="0.0851 0.0149 0.004"/><geometry><box size="0.095 0.133 0.101"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint7" type="revolute">
    <parent link="left_fr3_link6"/><child link="left_fr3_link7"/>
    <origin xyz="0.088 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.0159" upper="3.0159" velocity="5.26" effort="12"/>
  </joint>
  <link name="left_fr3_link7">
    <collision><origin xyz="0.0007 0.0006 0.0777" rpy="0 0 0.7854"/><geometry><box size="0.11 0.089 0.055"/></geometry></collision>
    <collision><origin xyz="0.0483 0.0486 0.0792" rpy="0 0 0.7854"/><geometry><box size="0.039 0.069 0.032"/></geometry></collision>
  </link>
  <joint name="left_fr3_joint8" type="fixed">
    <parent link="left_fr3_link7"/><child link="left_fr3_link8"/>
    <origin xyz="0 0 0.107"/>
  </joint>
  <link name="left_fr3_link8">
    <collision><origin xyz="0 0 0.0054"/><geometry><cylinder radius="0.038" length="0.018"/></geometry></collision>
  </link>
  <joint name="left_robotiq_85_base_joint" type="fixed">
    <parent link="left_fr3_link8"/><child link="left_robotiq_85_base_link"/>
    <origin xyz="0 0 0.011" rpy="0 0 -1.5707963"/>
  </joint>
  <link name="left_robotiq_85_base_link">
    <collision><origin xyz="0 0 0.0402"/><geometry><box size="0.150 0.077 0.089"/></geometry></collision>
    <collision><origin xyz="0 0.0001 0.119"/><geometry><box size="0.154 0.037 0.089"/></geometry></collision>
  </link>
  <joint name="left_robotiq_85_left_knuckle_joint" type="revolute">
    <parent link="left_robotiq_85_base_link"/><child link="left_robotiq_85_left_knuckle_link"/>
    <origin xyz="0.0306011 0 0.0549045"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.8" velocity="0.5" effort="50"/>
  </joint>
  <link name="left_robotiq_85_left_knuckle_link"/>
  <joint name="left_fr3_tool_joint" type="fixed">
    <parent link="left_robotiq_85_base_link"/><child link="left_fr3_tool"/>
    <origin xyz="0 0 0.145"/>
  </joint>
  <link name="left_fr3_tool"/>

  <joint name="right_mount" type="fixed">
    <parent link="table"/><child link="right_fr3_link0"/>
    <origin xyz="0 -0.35 0"/>
  </joint>
  <link name="right_fr3_link0">
    <collision><origin xyz="-0.0414 -0.0003 0.0107"/><geometry><box size="0.224 0.189 0.022"/></geometry></collision>
    <collision><origin xyz="-0.0336 -0.0006 0.0767"/><geometry><box size="0.202 0.153 0.127"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint1" type="revolute">
    <parent link="right_fr3_link0"/><child link="right_fr3_link1"/>
    <origin xyz="0 0 0.333"/><axis xyz="0 0 1"/>
    <limit lower="-2.7437" upper="2.7437" velocity="2.62" effort="87"/>
  </joint>
  <link name="right_fr3_link1">
    <collision><origin xyz="0.0002 -0.0152 -0.1279"/><geometry><box size="0.111 0.141 0.129"/></geometry></collision>
    <collision><origin xyz="0 -0.065 -0.0087"/><geometry><box size="0.111 0.13 0.129"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint2" type="revolute">
    <parent link="right_fr3_link1"/><child link="right_fr3_link2"/>
    <origin xyz="0 0 0" rpy="-1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.7837" upper="1.7837" velocity="2.62" effort="87"/>
  </joint>
  <link name="right_fr3_link2">
    <collision><origin xyz="0.0005 -0.1293 0.0152" rpy="-1.5708 -1.5708 0"/><geometry><cylinder radius="0.071" length="0.13"/></geometry></collision>
    <collision><origin xyz="0.0001 -0.0087 0.0645"/><geometry><box size="0.111 0.131 0.129"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint3" type="revolute">
    <parent link="right_fr3_link2"/><child link="right_fr3_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.9007" upper="2.9007" velocity="2.62" effort="87"/>
  </joint>
  <link name="right_fr3_link3">
    <collision><origin xyz="0.0028 0.008 -0.0689"/><geometry><box size="0.118 0.127 0.109"/></geometry></collision>
    <collision><origin xyz="0.0772 0.0384 -0.0066" rpy="0 0.6981 0"/><geometry><box size="0.111 0.147 0.124"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint4" type="revolute">
    <parent link="right_fr3_link3"/><child link="right_fr3_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.0421" upper="-0.1518" velocity="2.62" effort="87"/>
  </joint>
  <link name="right_fr3_link4">
    <collision><origin xyz="-0.0789 0.0682 0.0083"/><geometry><box size="0.118 0.113 0.127"/></geometry></collision>
    <collision><origin xyz="-0.0045 0.0046 0.038" rpy="0 0 0.6981"/><geometry><box size="0.111 0.124 0.145"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint5" type="revolute">
    <parent link="right_fr3_link4"/><child link="right_fr3_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.8065" upper="2.8065" velocity="5.26" effort="12"/>
  </joint>
  <link name="right_fr3_link5">
    <collision><origin xyz="0.0002 0.075 -0.007" rpy="-1.5708 -1.5708 0"/><geometry><cylinder radius="0.061" length="0.115"/></geometry></collision>
    <collision><origin xyz="0.0001 0.0951 -0.0756" rpy="1.309 0 0"/><geometry><box size="0.08 0.157 0.047"/></geometry></collision>
    <collision><origin xyz="0.0004 0.0189 -0.221"/><geometry><box size="0.111 0.146 0.077"/></geometry></collision>
    <collision><origin xyz="-0.0002 0.0355 -0.1643"/><geometry><box size="0.09 0.133 0.055"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint6" type="revolute">
    <parent link="right_fr3_link5"/><child link="right_fr3_link6"/>
    <origin xyz="0 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.5445" upper="4.5169" velocity="4.18" effort="12"/>
  </joint>
  <link name="right_fr3_link6">
    <collision><origin xyz="-0.0013 0.0116 0.0182"/><geometry><box size="0.095 0.119 0.075"/></geometry></collision>
    <collision><origin xyz="0.0851 0.0149 0.004"/><geometry><box size="0.095 0.133 0.101"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint7" type="revolute">
    <parent link="right_fr3_link6"/><child link="right_fr3_link7"/>
    <origin xyz="0.088 0 0" rpy="1.5707963 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.0159" upper="3.0159" velocity="5.26" effort="12"/>
  </joint>
  <link name="right_fr3_link7">
    <collision><origin xyz="0.0007 0.0006 0.0777" rpy="0 0 0.7854"/><geometry><box size="0.11 0.089 0.055"/></geometry></collision>
    <collision><origin xyz="0.0483 0.0486 0.0792" rpy="0 0 0.7854"/><geometry><box size="0.039 0.069 0.032"/></geometry></collision>
  </link>
  <joint name="right_fr3_joint8" type="fixed">
    <parent link="right_fr3_link7"/><child link="right_fr3_link8"/>
    <origin xyz="0 0 0.107"/>
  </joint>
  <link name="right_fr3_link8">
    <collision><origin xyz="0 0 0.0054"/><geometry><cylinder radius="0.038" length="0.018"/></geometry></collision>
  </link>
  <joint name="right_robotiq_85_base_joint" type="fixed">
    <parent link="right_fr3_link8"/><child link="right_robotiq_85_base_link"/>
    <origin xyz="0 0 0.011" rpy="0 0 -1.5707963"/>
  </joint>
  <link name="right_robotiq_85_base_link">
    <collision><origin xyz="0 0 0.0402"/><geometry><box size="0.150 0.077 0.089"/></geometry></collision>
    <collision><origin xyz="0 0.0001 0.119"/><geometry><box size="0.154 0.037 0.089"/></geometry></collision>
  </link>
  <joint name="right_robotiq_85_left_knuckle_joint" type="revolute">
    <parent link="right_robotiq_85_base_link"/><child link="right_robotiq_85_left_knuckle_link"/>
    <origin xyz="0.0306011 0 0.0549045"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.8" velocity="0.5" effort="50"/>
  </joint>
  <link name="right_robotiq_85_left_knuckle_link"/>
  <joint name="right_fr3_tool_joint" type="fixed">
    <parent link="right_robotiq_85_base_link"/><child link="right_fr3_tool"/>
    <origin xyz="0 0 0.145"/>
  </joint>
  <link name="right_fr3_tool"/>
</robot>
