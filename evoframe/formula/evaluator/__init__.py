"""The compiled interpreter: programs' values, losses and derivatives, and fitting their constants."""
