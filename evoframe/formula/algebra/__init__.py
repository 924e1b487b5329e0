"""The one normal form, which serves tidying and the search; size; and handing formulas to SymPy."""
