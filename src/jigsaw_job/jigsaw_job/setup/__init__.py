"""`jigsaw init`: from a wired machine to its machine file."""
