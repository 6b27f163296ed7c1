<?xml version="1.0"?>
<package format="3">
  <name>jigsaw_web</name>
  <version>0.1.0</version>
  <description>The jigsaw robot's page for puzzlers and operators, as a report and as a served app.</description>
  <maintainer email="maintainers@jigsaw-robot.invalid">The jigsaw-robot project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>jigsaw_core</exec_depend>
  <exec_depend>jigsaw_job</exec_depend>
  <exec_depend>jigsaw_motion</exec_depend>
  <exec_depend>jigsaw_vision</exec_depend>
  <exec_depend>python3-flask</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-waitress</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
