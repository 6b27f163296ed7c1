"""The command line, the launch files, and the wiring of the other packages."""
