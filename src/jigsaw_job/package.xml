<?xml version="1.0"?>
<package format="3">
  <name>jigsaw_job</name>
  <version>0.1.0</version>
  <description>The jigsaw robot's job, and its calibration and self-check procedures.</description>
  <maintainer email="maintainers@jigsaw-robot.invalid">The jigsaw-robot project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>jigsaw_core</exec_depend>
  <exec_depend>jigsaw_motion</exec_depend>
  <exec_depend>jigsaw_msgs</exec_depend>
  <exec_depend>jigsaw_solver</exec_depend>
  <exec_depend>jigsaw_vision</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
