"""Puzzle cutter, mock table and devices, and firmware emulators."""
