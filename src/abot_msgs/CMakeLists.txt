cmake_minimum_required(VERSION 3.22)
project(abot_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Home.action
  action/RunTask.action
  msg/ActionChunk.msg
  msg/Dream.msg
  msg/Heartbeat.msg
  msg/Observation.msg
  msg/PolicyStatus.msg
  msg/Referee.msg
  msg/SentCommand.msg
  msg/Step.msg
  msg/Stop.msg
  srv/ResetScene.srv
  DEPENDENCIES builtin_interfaces sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
