"""Islands, and the processes and clusters that they and slow fitnesses run on."""
