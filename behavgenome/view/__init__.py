"""Ways to look at an output folder."""
