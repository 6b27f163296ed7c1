<?xml version="1.0"?>
<package format="3">
  <name>jigsaw_bringup</name>
  <version>0.1.0</version>
  <description>The jigsaw robot's command line, launch files and rviz view.</description>
  <maintainer email="maintainers@jigsaw-robot.invalid">The jigsaw-robot project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>jigsaw_core</exec_depend>
  <exec_depend>jigsaw_job</exec_depend>
  <exec_depend>jigsaw_motion</exec_depend>
  <exec_depend>jigsaw_msgs</exec_depend>
  <exec_depend>jigsaw_sim</exec_depend>
  <exec_depend>jigsaw_solver</exec_depend>
  <exec_depend>jigsaw_vision</exec_depend>
  <exec_depend>jigsaw_web</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-qrcode</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>xacro</exec_depend>

  <test_depend>iproute2</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>ros2action</test_depend>
  <test_depend>ros2run</test_depend>
  <test_depend>ros2service</test_depend>
  <test_depend>tf2_ros_py</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
