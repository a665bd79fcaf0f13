cmake_minimum_required(VERSION 3.22)
project(abot_bringup NONE)

include(../../cmake/abot_package.cmake)
install(DIRECTORY ${ABOT_ROOT}/config ${ABOT_ROOT}/launch DESTINATION share/${PROJECT_NAME})
ament_package()
