"""The browser: a server for one output folder, and its page."""
