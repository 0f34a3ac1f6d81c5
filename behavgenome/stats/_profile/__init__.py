"""`stats profile`: its numbers, sentences and figures."""
