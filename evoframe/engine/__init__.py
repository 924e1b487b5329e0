"""The one loop that runs every recipe, and its bridge to DEAP."""
