"""`stats space-use`: its numbers, sentences and figures."""
