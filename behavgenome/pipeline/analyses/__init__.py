"""Each analysis from end to end: load, analyse, and write tables and figures."""
