"""scikit-learn estimators that are driven by a recipe."""
