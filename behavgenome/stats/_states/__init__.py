"""`stats states`: its numbers, sentences and figures."""
