"""Growth and repair, for any way of arranging pieces."""
