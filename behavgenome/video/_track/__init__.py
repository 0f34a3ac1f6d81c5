"""`video track`."""
