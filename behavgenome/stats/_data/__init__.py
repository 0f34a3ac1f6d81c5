"""From an output folder to each animal's measures."""
