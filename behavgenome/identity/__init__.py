"""From detections to the animals' names."""
