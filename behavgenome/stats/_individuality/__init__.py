"""`stats individuality`: its numbers, sentences and figures."""
