"""The solver node."""
