"""`stats compare`: its numbers, sentences and figures."""
