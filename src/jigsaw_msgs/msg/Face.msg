# A small picture of a piece, and where it lies in the piece's frame.
sensor_msgs/Image image
geometry_msgs/Point origin  # the centre of the top-left pixel
geometry_msgs/Point step  # one pixel to the right
