"""The output folder: layout, safe writing, loading and versions."""
