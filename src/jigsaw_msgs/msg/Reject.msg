# Something piece-like that is no usable piece, such as two that touch.
string photo
Curve photo_outline  # in pixels
Curve outline
string reason
