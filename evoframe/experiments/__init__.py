"""Recipes against each other: `design` plans the trials, `runner` gets them done, `comparison` reads them."""
