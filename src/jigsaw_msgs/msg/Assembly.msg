# A group of pieces joined with confidence.
uint32 rows  # 0 with no grid, as in a free-form cut
uint32 cols
Placement[] placements
Join[] joins
