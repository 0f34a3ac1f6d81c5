"""From cameras to detections. Its steps are `record`, `prepare`, `frames`, `train`, `track` and `overlay`."""
