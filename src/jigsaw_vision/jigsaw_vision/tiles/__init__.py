"""Recognising and reading plain tiles."""
