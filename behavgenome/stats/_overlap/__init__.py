"""`stats overlap`: its numbers, sentences and figures."""
