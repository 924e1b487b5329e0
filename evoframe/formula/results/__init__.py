"""What a fit hands back: formulas, their uncertainty and the models that hold them."""
