"""Several populations that evolve apart, and exchange their best."""
