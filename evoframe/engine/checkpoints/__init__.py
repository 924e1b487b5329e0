"""Saving a run, so that it can go on exactly as if it had never stopped."""
