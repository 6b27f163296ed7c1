# A piece in its assembly, whose frame has columns along +x and rows along -y.
uint32 piece
uint32 row  # with no grid, row, col and top_side are 0
uint32 col
uint8 top_side

# To reach its place, the piece turns by `yaw` about the origin and then moves by `shift`.
float64 yaw
geometry_msgs/Point shift
