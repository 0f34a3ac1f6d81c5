"""The merge stage: a study's days, logs and tables on one timeline."""
