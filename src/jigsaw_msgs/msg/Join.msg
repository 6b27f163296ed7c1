# Side sides[0] of piece pieces[0] against side sides[1] of piece pieces[1].
uint32[2] pieces
uint8[2] sides
float64 confidence  # 0 to 1
