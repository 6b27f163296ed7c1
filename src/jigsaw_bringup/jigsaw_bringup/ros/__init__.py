"""The nodes' processes, what the launch files share, and a client for scripts."""
