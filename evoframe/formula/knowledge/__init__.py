"""What a scientist knows before the search: hints, units and limits on the formula's shape."""
