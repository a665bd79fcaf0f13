<?xml version="1.0"?>
<package format="3">
  <name>abot_wam</name>
  <version>0.1.0</version>
  <description>The world-action model</description>
  <maintainer email="abot@example.org">The abot developers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <exec_depend>abot_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
