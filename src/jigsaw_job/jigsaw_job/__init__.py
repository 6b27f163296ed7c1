"""The job: scan, solve, assemble and check, written once for the command line and for ROS."""
