"""Cameras, calibration mathematics, and photos to pieces."""
