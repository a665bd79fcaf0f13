cmake_minimum_required(VERSION 3.22)
project(robot_drivers NONE)

include(../../cmake/abot_package.cmake)
abot_install_package(arm_executor base_controller camera_node recorder_node sim_robot)
ament_package()
