"""Pergola's command line, on our readers and writers."""
