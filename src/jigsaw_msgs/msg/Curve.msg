# Points in a plane. Two arrays convert much faster than a list of geometry_msgs/Point.
float64[] x
float64[] y
