"""`export`: an output folder as NWB files."""
