"""Assembling and laying out pieces with tabs and holes."""
