"""One module for each `jigsaw` subcommand, imported only when it is asked for."""
