"""From positions and rows to samples, coverage and tracks."""
