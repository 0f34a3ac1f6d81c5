"""`video overlay`."""
