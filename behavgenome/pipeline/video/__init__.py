"""The video steps as users call them. Each imports the video extra's libraries only when it runs."""
