<?xml version="1.0"?>
<package format="3">
  <name>jigsaw_motion</name>
  <version>0.1.0</version>
  <description>Gantry and gripper drivers, scan paths, and pick and place for the jigsaw robot.</description>
  <maintainer email="maintainers@jigsaw-robot.invalid">The jigsaw-robot project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>control_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>jigsaw_core</exec_depend>
  <exec_depend>jigsaw_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
