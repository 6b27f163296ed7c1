"""Gantry and gripper drivers, scan path, plan, and pick and place."""
