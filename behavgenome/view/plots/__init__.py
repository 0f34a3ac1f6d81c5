"""Figures. Each function takes the tables of one analysis, and returns a matplotlib Figure."""
