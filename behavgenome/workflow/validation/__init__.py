"""`validate`: predictions against labels."""
