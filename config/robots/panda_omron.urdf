<?xml version="1.0"?>
<!-- A Panda on an Omron base with a lift. Dimensions are those of robosuite 1.5.2's PandaOmron.
     The root link is on the floor, on the axis that the base turns about. -->
<robot name="panda_omron">
  <link name="base_link">
    <collision><origin xyz="0.01 0 0.192"/><geometry><box size="0.7 0.5 0.38"/></geometry></collision>
    <collision><origin xyz="0.16 0 0.5"/><geometry><cylinder radius="0.12" length="0.4"/></geometry></collision>
  </link>
  <joint name="torso_height" type="prismatic">
    <parent link="base_link"/><child link="link0"/><origin xyz="0.21 0 0.7"/>
    <axis xyz="0 0 1"/><limit lower="0" upper="0.34" velocity="0.55" effort="100000"/>
  </joint>
  <link name="link0">
    <collision><origin xyz="-0.05 0 -0.2"/><geometry><cylinder radius="0.1125" length="0.4"/></geometry></collision>
    <collision><origin xyz="-0.041 0 0.07"/><geometry><box size="0.226 0.19 0.14"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/><origin xyz="0 0 0.333"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="80"/>
  </joint>
  <link name="link1">
    <collision><origin xyz="0 0 -0.095"/><geometry><cylinder radius="0.056" length="0.19"/></geometry></collision>
    <collision><origin xyz="0 -0.065 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.056" length="0.13"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/><origin xyz="0 0 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.7628" upper="1.7628" velocity="2.175" effort="80"/>
  </joint>
  <link name="link2">
    <collision><origin xyz="0 0 0.065"/><geometry><cylinder radius="0.056" length="0.13"/></geometry></collision>
    <collision><origin xyz="0 -0.0975 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.056" length="0.195"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/><origin xyz="0 -0.316 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="80"/>
  </joint>
  <link name="link3">
    <collision><origin xyz="0 0 -0.071"/><geometry><cylinder radius="0.056" length="0.1"/></geometry></collision>
    <collision><origin xyz="0.0825 0.056 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.056" length="0.112"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/><origin xyz="0.0825 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.0718" upper="-0.0698" velocity="2.175" effort="80"/>
  </joint>
  <link name="link4">
    <collision><origin xyz="0 0 0.056"/><geometry><cylinder radius="0.056" length="0.112"/></geometry></collision>
    <collision><origin xyz="-0.0825 0.074 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.056" length="0.1"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/><origin xyz="-0.0825 0.384 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="80"/>
  </joint>
  <link name="link5">
    <collision><origin xyz="0 0 -0.215"/><geometry><cylinder radius="0.056" length="0.1"/></geometry></collision>
    <collision><origin xyz="0 0.07 -0.1"/><geometry><box size="0.06 0.07 0.13"/></geometry></collision>
    <collision><origin xyz="0 0.085 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.053" length="0.09"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/><origin xyz="0 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-0.0175" upper="3.7525" velocity="2.61" effort="12"/>
  </joint>
  <link name="link6">
    <collision><origin xyz="0 0 0.006"/><geometry><cylinder radius="0.05" length="0.1"/></geometry></collision>
    <collision><origin xyz="0.088 0.015 0" rpy="1.57079633 0 0"/><geometry><cylinder radius="0.045" length="0.134"/></geometry></collision>
  </link>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/><origin xyz="0.088 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <link name="link7">
    <collision><origin xyz="0 0 0.0795"/><geometry><cylinder radius="0.045" length="0.055"/></geometry></collision>
    <collision><origin xyz="0.051 0.051 0.083"/><geometry><box size="0.06 0.06 0.03"/></geometry></collision>
  </link>
  <joint name="hand_mount" type="fixed">
    <parent link="link7"/><child link="hand"/><origin xyz="0 0 0.1065" rpy="0 0 -2.35668712"/>
  </joint>
  <link name="hand">
    <collision><origin xyz="0 0 0.02"/><geometry><box size="0.208 0.064 0.092"/></geometry></collision>
  </link>
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/><child link="tool"/><origin xyz="0 0 0.097"/>
  </joint>
  <link name="tool"/>
  <joint name="finger" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0 0.0524"/>
    <axis xyz="-1 0 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="20"/>
  </joint>
  <link name="left_finger">
    <collision><origin xyz="-0.013 0 0.027"/><geometry><box size="0.026 0.021 0.054"/></geometry></collision>
  </link>
  <joint name="other_finger" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 0 0.0524"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="20"/>
    <mimic joint="finger"/>
  </joint>
  <link name="right_finger">
    <collision><origin xyz="0.013 0 0.027"/><geometry><box size="0.026 0.021 0.054"/></geometry></collision>
  </link>
</robot>
