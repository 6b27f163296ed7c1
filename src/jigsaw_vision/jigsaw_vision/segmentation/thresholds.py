"""The thresholds that several stages share. None depends on a photo's scale, but for `LEAST_SIDE`."""

LIKELY, SURE, CERTAIN = 0.6, 0.8, 0.9  # levels of the networks' mean probabilities
DOUBTFUL_SHARE = 0.055  # a network runs again on a piece if it was unsure of this much of it

# Areas, in usual pieces.
DUST = 0.1  # anything smaller is ignored
FRAGMENT = 0.22  # anything smaller is no piece by itself
LARGE_PIECE = 1.2  # anything larger may be several pieces
LARGEST_PIECE = 1.5  # anything larger is one piece only if its outline is regular

LEAST_SIDE = 16  # pixels
