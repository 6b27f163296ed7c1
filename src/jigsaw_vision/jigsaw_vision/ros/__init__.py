"""The camera, calibration and piece finder nodes, and a camera that reads a ROS topic."""
