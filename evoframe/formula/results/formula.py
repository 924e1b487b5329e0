"""A finished formula: print it, predict with it, save it, export it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.containers import as_numbers, input_rows
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings, encodings_from_json, encodings_to_json
from evoframe.errors import DataError, FormulaError, unknown
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.exports import FORMATS, excel
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.results.uncertainty import Estimate, Uncertainty, with_parameters
from evoframe.formula.text import storage
from evoframe.formula.text.notation import READABLE
from evoframe.formula.text.parsing import parse
from evoframe.formula.text.printing import rounded, write
from evoframe.formula.tree import Tree, columns_in

_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_ROUNDING_ROWS = 2000


@dataclass(frozen=True, repr=False)
class Formula:
    """`str()` is for people and may be rounded. `text`, `predict` and the exports use every digit."""

    tree: Tree
    names: tuple[str, ...]
    """The input columns, in the order that `predict` takes them."""
    primitives: PrimitiveSet = field(default=STANDARD, compare=False)
    loss: float | None = None
    r2: float | None = None
    digits: int = _ALL_DIGITS
    """The significant digits that `str()` shows."""
    held_out: float | None = None
    """The loss on each row when the constants are fitted without it."""
    validation: float | None = None
    """The loss on the user's validation table."""
    uncertainty: Uncertainty | None = field(default=None, compare=False)
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    """`Dataset.cells` of the file that it was fitted to, for the spreadsheet export."""
    encodings: Encodings = field(default_factory=dict, compare=False)
    """How the columns that held dates or times became numbers."""
    score: float | None = None
    """The negative log evidence in nats, by which formulas are chosen: the lower, the better."""
    probability: float | None = None
    """For the chosen formula and its rivals: the chance of being the true one, of all that were found."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))

    @classmethod
    def parse(cls, text: str, names: Sequence[str], primitives: PrimitiveSet = STANDARD) -> Self:
        """Read ordinary notation, such as `0.5*m*v^2`."""
        return cls(parse(text, names, primitives), tuple(names), primitives)

    @cached_property
    def text(self) -> str:
        """Ordinary notation at full precision, which `parse` reads back."""
        return write(self.tree, self.names, self.primitives)

    @cached_property
    def size(self) -> int:
        return size(self.tree)

    @property
    def needed_names(self) -> tuple[str, ...]:
        """The columns that it uses."""
        return tuple(self.names[column] for column in columns_in(self.tree))

    @property
    def displayed(self) -> Tree:
        """The tree with its constants as `str()` shows them."""
        return rounded(self.tree, self.digits)

    @property
    def constants(self) -> list[Estimate]:
        """The fitted constants, with their standard errors and units, under the names in `template`."""
        return self.uncertainty.estimates(self.tree) if self.uncertainty else []

    @property
    def template(self) -> str:
        """The text with a name in place of each fitted constant."""
        if not (known := self.uncertainty):
            return self.text
        tree = with_parameters(self.tree, known.ties, len(self.names))
        return write(tree, [*self.names, *known.names], self.primitives)

    def __str__(self) -> str:
        return write(self.displayed, self.names, self.primitives, READABLE)

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex(self.digits)}$"

    def rounded_for(self, data: Dataset) -> Self:
        """A copy that shows the fewest digits, from four up, that reproduce its fit to `data`."""
        rows = slice(None, None, math.ceil(data.rows / _ROUNDING_ROWS))
        table, target, weights = data.columns.T[rows], data.target[rows], data.weights[rows]
        fitted = self.predict(table)

        def typical(errors: Floats) -> float:
            return float(np.average(np.abs(errors), weights=weights))

        with np.errstate(all="ignore"):
            spread = typical(target - np.median(target)) or typical(target)
            unnoticed = max(0.02 * typical(target - fitted), 1e-6 * spread)
            for digits in range(_FEWEST_DIGITS, _ALL_DIGITS):
                shown = predictor(rounded(self.tree, digits), self.primitives)(table)
                if typical(shown - fitted) <= unnoticed:
                    return replace(self, digits=digits)
        return replace(self, digits=_ALL_DIGITS)

    def predict(self, X: Any) -> Floats:
        """A value for each row. Whatever has labels, such as a data frame, is matched by name."""
        if type(X) is not np.ndarray or X.dtype != np.float64 or X.shape[1:] != (len(self.names),):
            X = self.rows(X)
        return self._predictor(X)

    def interval(self, X: Any, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        """The bounds that hold a new measurement at each row, with probability `level`.

        After a weighted fit, `weights` are the new rows' own; by default they are like the fitted rows'.
        """
        if self.uncertainty is None:
            raise FormulaError("only a formula from a fit knows its uncertainty")
        table = self.rows(X)
        if weights is not None:
            weights = as_numbers(weights, "the weights")
            if weights.shape not in ((), (len(table),)) or not (weights > 0).all():
                raise DataError(f"the weights must be {len(table)} positive numbers, one for each row")
        return self.uncertainty.bounds(self.tree, self.primitives, table, level, weights)

    @cached_property
    def _predictor(self) -> Callable[[Floats], Floats]:
        return predictor(self.tree, self.primitives)

    def rows(self, X: Any) -> Floats:
        """What `predict` takes, as an array with a column for each of `names`."""
        return input_rows(X, self.names, self.needed_names, self.encodings)

    def to_json(self) -> dict[str, Any]:
        """Plain data that `json.dumps` accepts. The `formula` entry is there for people alone."""
        return {
            "formula": self.text,
            "names": list(self.names),
            "nodes": storage.to_nodes(self.tree),
            "cells": [self.cells[name] for name in self.names if name in self.cells],
            "encodings": encodings_to_json(self.encodings),
            "digits": self.digits,
            "uncertainty": self.uncertainty and self.uncertainty.to_json(),
            "loss": _finite_or_none(self.loss),
            "r2": _finite_or_none(self.r2),
            "held_out": _finite_or_none(self.held_out),
            "validation": _finite_or_none(self.validation),
            "score": _finite_or_none(self.score),
            "probability": self.probability,
        }

    @classmethod
    def from_json(cls, saved: Any, primitives: PrimitiveSet = STANDARD) -> Self:
        match saved:
            case {
                "names": list(names),
                "nodes": list(nodes),
                "digits": int(digits),
                "loss": float() | int() | None as loss,
                "r2": float() | int() | None as r2,
                "held_out": float() | int() | None as held_out,
                "validation": float() | int() | None as validation,
                "uncertainty": dict() | None as uncertainty,
            } if 1 <= digits <= _ALL_DIGITS and all(isinstance(name, str) for name in names):
                tree = storage.from_nodes(nodes, len(names), primitives)
                known = None if uncertainty is None else Uncertainty.from_json(uncertainty, tree)
                formula = cls(tree, tuple(names), primitives, loss, r2, digits, held_out, validation, known)
                score, chance = (saved.get(key) and float(saved[key]) for key in ("score", "probability"))
                encodings = encodings_from_json(saved.get("encodings", {}))
                cells = excel.checked_cells(names, saved.get("cells", []))
                return replace(formula, cells=cells, encodings=encodings, score=score, probability=chance)
        raise storage.damaged("one of its names, nodes, digits and scores is missing or of the wrong kind")

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the cached closures behind, which pickle cannot carry."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self))

    def to_sympy(self) -> Any:
        """A SymPy expression in plain symbols that carry the columns' names."""
        from evoframe.formula.algebra.symbolic import expression

        return expression(self.tree, self.names, self.primitives)

    def export(self, format: str, digits: int | None = None) -> str:
        """The formula as "python", "sympy", "latex", "c" or "excel" text, with every digit unless told."""
        if format not in FORMATS:
            raise FormulaError(unknown("format", format, FORMATS))
        tree = self.tree if digits is None else rounded(self.tree, digits)
        names = excel.cells_of(self.names, self.cells) if format == "excel" else self.names
        encoded = {i: self.encodings[name] for i, name in enumerate(self.names) if name in self.encodings}
        return FORMATS[format](tree, names, self.primitives, encoded)

    def to_python(self) -> str:
        return self.export("python")

    def to_latex(self, digits: int | None = None) -> str:
        return self.export("latex", digits)

    def to_c(self) -> str:
        return self.export("c")

    def to_excel(self) -> str:
        return self.export("excel")


def _finite_or_none(score: float | None) -> float | None:
    return float(score) if score is not None and math.isfinite(score) else None
