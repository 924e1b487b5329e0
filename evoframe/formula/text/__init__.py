"""Formulas to and from ordinary notation, and the list of nodes that is saved."""
