"""The study model, the timeline, table schemas, interval arithmetic and errors."""
