"""The mock table, and the devices that work on it."""
