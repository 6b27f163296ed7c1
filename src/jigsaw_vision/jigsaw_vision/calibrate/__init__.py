"""The mathematics of calibration. Nothing here moves a machine."""
