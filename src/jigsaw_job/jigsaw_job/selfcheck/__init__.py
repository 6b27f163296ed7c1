"""`jigsaw check`: tests of a machine, each of which names its fix."""
