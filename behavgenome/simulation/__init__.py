"""Made-up studies with a known truth."""
