# Where a piece joins a section that is already built, in the upright pixels of that section's photo.
uint32 piece
string photo
geometry_msgs/Point centre
Curve corners  # in the order of the piece's own
