"""Reading a job's photos of the table: seams, strays and known pieces."""
