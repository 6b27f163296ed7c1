"""Pieces of any cut, matched along parts of their outlines."""
