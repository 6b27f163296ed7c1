"""What all the ROS 2 nodes share."""
