"""`video prepare`."""
