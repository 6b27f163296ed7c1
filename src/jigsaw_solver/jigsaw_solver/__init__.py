"""Side costs, assembly, layout and human difficulty."""
