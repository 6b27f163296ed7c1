"""Scoring a solution against the truth."""
