"""The bridge to DEAP, in both directions."""
