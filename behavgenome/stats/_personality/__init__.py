"""`stats personality`: its numbers, sentences and figures."""
