# Piece ids and units are those of the Findings that were solved.
Assembly[] assemblies  # largest first
Loose[] loose
Join[] doubtful  # likely joins that were left unmade
float64 gap  # between the outlines of neighbours
bool complete
string[] notes  # why it is not complete, where the pieces do not show that
GoesAt[] goes_at
