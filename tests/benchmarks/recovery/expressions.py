"""Formulas as SymPy sees them, so that no method is judged by its own code."""

import numpy as np
import sympy as sp

FUNCTIONS = {"arcsin": sp.asin, "arccos": sp.acos, "ln": sp.log, "abs": sp.Abs, "square": lambda a: a**2}


def symbols(count):
    return [sp.Symbol(f"x{i}") for i in range(count)]


def parse(text, names):
    """The expression, with the named columns as x0, x1 and so on."""
    columns = dict(zip(names, symbols(len(names)), strict=True))
    return sp.sympify(text.replace("^", "**"), locals=FUNCTIONS | columns)


def values(expression, X):
    function = sp.lambdify(symbols(X.shape[1]), expression, "numpy")
    return np.real_if_close(function(*X.T) + np.zeros(len(X)))


def nodes(expression):
    return sum(1 for _ in sp.preorder_traversal(expression))
