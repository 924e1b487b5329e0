"""Guesses made by least squares, for the target or for a part of a form."""
