"""Camera drivers. Each returns an encoded photo whose exposure began after it was asked for."""
