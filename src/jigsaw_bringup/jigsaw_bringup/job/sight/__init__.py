"""What a job reads from its photos of the table."""
