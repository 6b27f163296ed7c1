"""How likely two sides of shaped pieces are to belong together."""
