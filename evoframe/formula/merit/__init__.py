"""How good a formula is: its errors, its length and how believable it looks."""
