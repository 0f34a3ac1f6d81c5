"""`video train`."""
