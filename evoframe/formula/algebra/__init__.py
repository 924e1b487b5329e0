"""Tidying and sizing formulas, and handing them to SymPy."""
