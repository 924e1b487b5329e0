"""How far the data support a formula: its likelihood, and its prior."""
