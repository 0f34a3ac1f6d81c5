"""The tests that several analyses share."""
