"""`video record`."""
