"""Recipes: read and layered in `layers`, checked in `schema`, bound to plugins' parts in `resolve`."""
