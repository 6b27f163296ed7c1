"""Calibrating a machine: the moves and photos, and the verdict on what they show."""
