"""Puzzles with more pieces than cells."""
