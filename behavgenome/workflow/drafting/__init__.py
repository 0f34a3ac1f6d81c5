"""`init`: from a look at a user's files to a study file."""
