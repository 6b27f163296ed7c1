# Something piece-like that is no loose piece, such as a built section.
string photo
Curve photo_outline  # in pixels
Curve outline
string reason
string kind "unclear"  # or section, overlapping, touching, cut off, too small, blurred, glare
Curve[] holes  # where the table shows through a section
Face[<=1] face  # a section's print
