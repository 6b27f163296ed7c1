"""Puzzles of plain square or oblong tiles, which only the picture can put in order."""
