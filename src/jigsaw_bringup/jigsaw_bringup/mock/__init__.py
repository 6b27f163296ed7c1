"""Jobs and emulations on the mock table."""
