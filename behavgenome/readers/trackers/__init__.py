"""Trackers' files. `formats` lists them."""
