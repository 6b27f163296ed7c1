"""Drivers for motion controllers. They convert units and name faults; the safe-motion layer limits moves."""
