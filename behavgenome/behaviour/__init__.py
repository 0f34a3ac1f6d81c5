"""Pure functions from detections to identities, samples and tracks."""
