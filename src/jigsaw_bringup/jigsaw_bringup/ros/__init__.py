"""The job node, the processes that hold devices, what launch files share, and a client for scripts."""
