"""Data types, plane geometry, file formats, machine settings and device protocols."""
