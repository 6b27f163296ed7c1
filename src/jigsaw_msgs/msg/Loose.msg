# A piece that was left out.
uint32 piece
string reason
