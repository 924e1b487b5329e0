"""The processes and clusters that islands and slow fitnesses run on."""
