"""The job node, and its clients of the other nodes."""
