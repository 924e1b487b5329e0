"""From genomes to costs: calling the fitness, reading what it returns, and averaging out its noise."""
