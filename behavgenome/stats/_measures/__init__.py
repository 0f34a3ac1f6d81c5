"""`stats measures`: its numbers, sentences and figures."""
