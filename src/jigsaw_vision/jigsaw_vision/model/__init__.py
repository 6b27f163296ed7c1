"""The trained model: what it takes, what it gives, and its weights."""
