# Corners and sides run clockwise, and side k joins corner k to corner k + 1.
uint32 id
string photo  # the file with the best view
Curve photo_corners  # in that photo's pixels
Curve[4] sides
bool[4] straight  # the side belongs to the puzzle's border
geometry_msgs/Point grip  # the point farthest from any edge
Face[<=1] face  # none for a silhouette
bool four_sided true  # otherwise the sides are four arbitrary parts of its outline
Curve corner_candidates  # its sharp points, however many
bool face_down
