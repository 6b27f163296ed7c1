# Corners and sides run clockwise, and side k joins corner k to corner k + 1.
uint32 id
string photo  # the file with the best view
Curve photo_corners  # in that photo's pixels
Curve[4] sides
bool[4] straight  # the side belongs to the puzzle's border
geometry_msgs/Point grip  # the point farthest from any edge
Face[<=1] face  # none for a silhouette
