"""What every search for a formula shares, from the table to the chosen front."""
