"""Building the solved puzzle: placing, recovering and checking."""
