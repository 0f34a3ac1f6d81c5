"""The stages: plan, clip, day, merge, export."""
