# A group of pieces joined with confidence.
uint32 rows
uint32 cols
Placement[] placements
Join[] joins
