"""Arrangements of four-sided pieces on a square grid."""
