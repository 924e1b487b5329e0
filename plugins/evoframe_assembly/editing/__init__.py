"""Guesses that stay flat programs: mutated, fitted and culled by the thousand, in kernels."""
