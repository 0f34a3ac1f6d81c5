"""A module for each genome format."""
