cmake_minimum_required(VERSION 3.22)
project(abot_core NONE)

include(../../cmake/abot_package.cmake)
abot_install_package()
install(
  DIRECTORY ${ABOT_ROOT}/checkpoints ${ABOT_ROOT}/config
  DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/share
)
ament_package()
