"""The job, its journal, the command line and the report."""
