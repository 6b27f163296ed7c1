# All that a set of photos shows, seen from above with x right and y up. A piece's id is its index.
bool in_pixels  # the photos have no scale, so lengths are pixels instead of metres
bool on_table  # positions are in the table frame
Piece[] pieces
Reject[] rejects
SkippedPhoto[] skipped
