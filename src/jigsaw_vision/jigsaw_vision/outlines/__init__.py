"""The geometry of one piece's outline: its corners and its sides."""
