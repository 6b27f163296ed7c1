"""From one photo's pixels to the outlines of what lies on its backdrop."""
