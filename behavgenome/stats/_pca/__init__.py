"""`stats pca`: its numbers, sentences and figures."""
