"""Templates: a given formula with holes, such as `?f(x)`, that are searched for."""
