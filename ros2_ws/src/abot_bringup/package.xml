<?xml version="1.0"?>
<package format="3">
  <name>abot_bringup</name>
  <version>0.1.0</version>
  <description>Launch files and configuration</description>
  <maintainer email="abot@example.org">The abot developers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>abot_policy</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>robot_drivers</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
