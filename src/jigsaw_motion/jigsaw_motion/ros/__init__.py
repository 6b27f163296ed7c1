"""The gantry and gripper nodes."""
