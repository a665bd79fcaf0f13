cmake_minimum_required(VERSION 3.22)
project(abot_sim NONE)

include(../../cmake/abot_package.cmake)
abot_install_package()
ament_package()
