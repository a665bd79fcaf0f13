cmake_minimum_required(VERSION 3.22)
project(abot_policy NONE)

include(../../cmake/abot_package.cmake)
abot_install_package(lifecycle_manager policy_node replay_node viz_node)
ament_package()
