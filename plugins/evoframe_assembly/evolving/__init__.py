"""Guesses made by changing good forms, and the choice of those forms."""
