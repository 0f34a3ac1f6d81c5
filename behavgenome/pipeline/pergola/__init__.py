"""A stand-in for Pergola's command: its options and its files, over our readers and windows."""
