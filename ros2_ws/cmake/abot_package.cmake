# Shared by the packages of this workspace, whose sources are in the checkout's src/.
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

set(ABOT_CMAKE ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(ABOT_ROOT ${ABOT_CMAKE}/../.. ABSOLUTE)

# Install the Python package with the project's name, and an executable for each node module given.
macro(abot_install_package)
  ament_python_install_package(${PROJECT_NAME} PACKAGE_DIR ${ABOT_ROOT}/src/${PROJECT_NAME})
  foreach(node ${ARGN})
    configure_file(${ABOT_CMAKE}/node.in nodes/${node} @ONLY)
    install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/nodes/${node} DESTINATION lib/${PROJECT_NAME})
  endforeach()
endmacro()
