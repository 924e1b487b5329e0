"""From many guesses to a few forms with fitted and exact numbers."""
