"""`video frames`."""
