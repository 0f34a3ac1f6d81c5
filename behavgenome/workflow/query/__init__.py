"""Questions to an output folder: its tables, its moments and its intersections."""
