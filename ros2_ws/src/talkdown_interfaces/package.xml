<?xml version="1.0"?>
<package format="3">
  <name>talkdown_interfaces</name>
  <version>0.3.0</version>
  <description>Talkdown's messages, services and action</description>
  <maintainer email="talkdown@example.org">The Talkdown project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>action_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
