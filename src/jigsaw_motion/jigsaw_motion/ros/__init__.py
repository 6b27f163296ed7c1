"""The gantry, gripper and head nodes."""
