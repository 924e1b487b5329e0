"""The last stage: the shortest spelling of the best form."""
