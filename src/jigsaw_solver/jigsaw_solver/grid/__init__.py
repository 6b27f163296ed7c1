"""Pieces on a square grid: what shaped pieces, tiles and decoys share."""
