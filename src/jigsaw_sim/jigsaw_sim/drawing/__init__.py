"""Pictures of simulated pieces."""
