"""Random photos of pieces on tables, with their truth, to train and test the piece finder."""
