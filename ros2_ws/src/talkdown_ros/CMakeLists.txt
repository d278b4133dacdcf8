# Installs the launch files and one executable for each node. The Python code and its dependencies come from pip.
cmake_minimum_required(VERSION 3.16)
project(talkdown_ros NONE)

find_package(ament_cmake REQUIRED)

file(GLOB nodes CONFIGURE_DEPENDS talkdown_ros/nodes/[a-z]*.py)
foreach(path ${nodes})
  get_filename_component(node "${path}" NAME_WE)
  configure_file(node.in "nodes/${node}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/nodes/${node}" DESTINATION lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY ../../../launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
