"""Photos of a part of the puzzle that is already built."""
