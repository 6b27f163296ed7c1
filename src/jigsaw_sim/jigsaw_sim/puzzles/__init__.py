"""Puzzles with their truth: cut or rebuilt from a scan, and turned into test sets."""
