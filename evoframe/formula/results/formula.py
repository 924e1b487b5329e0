"""A finished formula: print it, predict with it, save it, export it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.containers import as_numbers, input_rows
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings, Labels, encodings_from_json, encodings_to_json
from evoframe.errors import DataError, FormulaError, unknown
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.exports import FORMATS, excel
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.results.uncertainty import Estimate, Uncertainty
from evoframe.formula.results.varying import Varying, opened, values_and_errors, varying_from_json, widened
from evoframe.formula.text import storage
from evoframe.formula.text.notation import READABLE
from evoframe.formula.text.parsing import Indexed, parse
from evoframe.formula.text.printing import rounded, write
from evoframe.formula.tree import (
    Tree,
    columns_in,
    with_parameters,
)
lazy from evoframe.formula.algebra.symbolic import expression

_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_ROUNDING_ROWS = 2000
_SHARE_OF_ERROR, _SHARE_OF_SPREAD = 0.02, 1e-6
"""Rounding goes unnoticed if it moves the predictions by less than either."""
_FIGURES = ("loss", "r2", "held_out", "validation", "score", "probability")


@dataclass(frozen=True, repr=False)
class Formula:
    """`str()` is for people and may be rounded. `text`, `predict` and exported code use every digit."""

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
    """How the columns that held dates, times or labels became numbers."""
    score: float | None = None
    """The negative log evidence in nats, by which formulas are chosen: the lower, the better."""
    probability: float | None = None
    """For the chosen formula and its rivals: the chance of being the true one, of all that were found."""
    varying: tuple[Varying, ...] = ()
    """The constants that have a value for each group. `tree` holds their typical ones."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))

    @classmethod
    def parse(cls, text: str, names: Sequence[str], primitives: PrimitiveSet = STANDARD) -> Self:
        """Read ordinary notation, such as `0.5*m*v^2`."""
        return cls(parse(text, names, primitives), tuple(names), primitives)

    @cached_property
    def text(self) -> str:
        """Ordinary notation at full precision, which `parse` reads back unless a constant varies by group."""
        return write(self._opened, self.symbols, self.primitives)

    @cached_property
    def size(self) -> int:
        return size(self._opened)

    @property
    def typical(self) -> Self:
        """The formula for a typical group."""
        return replace(self, varying=())

    def renamed(self, names: Sequence[str]) -> Self:
        new = dict(zip(self.names, names, strict=True))
        return replace(self, names=tuple(names), encodings={new[n]: e for n, e in self.encodings.items()})

    @property
    def symbols(self) -> tuple[str, ...]:
        """The columns' names, and then those of the constants that vary by group, such as `c1[state]`."""
        return *self.names, *(lookup.name for lookup in self.lookups)

    @cached_property
    def lookups(self) -> list[Lookup]:
        """Each varying constant's values, with the groups' labels."""
        lookups = []
        for each in self.varying:
            constant, column = self._estimates[each.parameter], self.names[each.column]
            name, named = Indexed.of(constant.name, column), self._labels(each.column).named(each.codes)
            lookups.append(Lookup(name, each.column, named, each.codes, each.values, constant.value))
        return lookups

    @cached_property
    def _opened(self) -> Tree:
        """The tree in terms of `symbols`."""
        if not (self.varying and self.uncertainty):
            return self.tree
        return opened(self.tree, self.uncertainty.ties, self.varying, len(self.names))

    @property
    def needed_names(self) -> tuple[str, ...]:
        """The columns that it uses."""
        used = {*columns_in(self.tree), *(each.column for each in self.varying)}
        return tuple(self.names[column] for column in sorted(used))

    @property
    def displayed(self) -> Tree:
        """The tree in terms of `symbols`, with its constants as `str()` shows them."""
        return rounded(self._opened, self.digits)

    @property
    def constants(self) -> list[Estimate]:
        """The fitted constants with their standard errors and units; one that varies, for each group."""
        entries = [[estimate] for estimate in self._estimates]
        for each, lookup in zip(self.varying, self.lookups, strict=True):
            name, _, _, unit = self._estimates[each.parameter]
            groups = zip(lookup.labels, each.values, each.standard_errors, strict=True)
            entries[each.parameter] = [
                Estimate(f"{name}[{label}]", value, error, unit) for label, value, error in groups
            ]
        return [*entry for entry in entries]

    @property
    def parameters(self) -> list[Estimate]:
        """An entry for each name in `template`. A constant that varies has its typical value."""
        names = {each.parameter: lookup.name for each, lookup in zip(self.varying, self.lookups, strict=True)}
        return [own._replace(name=names.get(place, own.name)) for place, own in enumerate(self._estimates)]

    @cached_property
    def _estimates(self) -> list[Estimate]:
        return self.uncertainty.estimates(self.tree) if self.uncertainty else []

    @property
    def template(self) -> str:
        """The text with a name in place of each fitted constant."""
        if not (known := self.uncertainty):
            return self.text
        tree = with_parameters(self.tree, known.ties, len(self.names))
        return write(tree, [*self.names, *(each.name for each in self.parameters)], self.primitives)

    def __str__(self) -> str:
        return write(self.displayed, self.symbols, self.primitives, READABLE)

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def rounded_for(self, data: Dataset) -> Self:
        """A copy that shows the fewest digits, from four up, that reproduce its fit to `data`."""
        rows = slice(None, None, math.ceil(data.rows / _ROUNDING_ROWS))
        table, target, weights = data.columns.T[rows], data.target[rows], data.weights[rows]
        fitted = self.predict(table)

        def typical(errors: Floats) -> float:
            return float(np.average(np.abs(errors), weights=weights))

        with np.errstate(all="ignore"):
            spread = typical(target - np.median(target)) or typical(target)
            unnoticed = max(_SHARE_OF_ERROR * typical(target - fitted), _SHARE_OF_SPREAD * spread)
            for digits in range(_FEWEST_DIGITS, _ALL_DIGITS):
                shown = predictor(rounded(self._opened, digits), self.primitives)(self._widened(table))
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
        linearised = values_and_errors(self.tree, self.primitives, self.uncertainty, self.varying, table)
        return self.uncertainty.bounds(*linearised, level, weights)

    def groups(self, table: Floats) -> dict[str, Mask]:
        """Each group's rows, under its labels; nothing if no constant varies."""
        if not (columns := sorted({each.column for each in self.varying})):
            return {}
        codes, group_of = np.unique(table[:, columns].T, axis=1, return_inverse=True)
        names = []
        for column, own in zip(columns, codes.tolist(), strict=True):
            name, labels = self.names[column], self._labels(column).named(own)
            names.append([text if text[:1].isalpha() else f"{name} {text or '(blank)'}" for text in labels])
        return {", ".join(parts): group_of.ravel() == i for i, parts in enumerate(zip(*names, strict=True))}

    def _labels(self, column: int) -> Labels:
        labels = self.encodings[self.names[column]]
        assert isinstance(labels, Labels)
        return labels

    def in_new_groups(self, X: Any) -> Mask:
        """Which rows have a label that the fit did not see. They get the typical values."""
        table = self.rows(X)
        are_new = [(v.places(table) == len(v.codes)) & ~np.isnan(table[:, v.column]) for v in self.varying]
        return np.asarray(np.any([np.zeros(len(table), np.bool_), *are_new], axis=0))

    @cached_property
    def _predictor(self) -> Callable[[Floats], Floats]:
        predict = predictor(self._opened, self.primitives)
        return (lambda table: predict(self._widened(table))) if self.varying else predict

    def _widened(self, table: Floats) -> Floats:
        return widened(table, self.varying, [estimate.value for estimate in self._estimates])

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
            **{key: _finite_or_none(getattr(self, key)) for key in _FIGURES},
            "varying": [each.to_json() for each in self.varying],
        }

    @classmethod
    def from_json(cls, saved: Any, primitives: PrimitiveSet = STANDARD) -> Self:
        match saved:
            case {
                "names": list(names),
                "nodes": list(nodes),
                "digits": int(digits),
                "loss": float() | int() | None,
                "r2": float() | int() | None,
                "held_out": float() | int() | None,
                "validation": float() | int() | None,
                "uncertainty": dict() | None as uncertainty,
            } if 1 <= digits <= _ALL_DIGITS and all(isinstance(name, str) for name in names):
                tree = storage.from_nodes(nodes, len(names), primitives)
                known = None if uncertainty is None else Uncertainty.from_json(uncertainty, tree)
                encodings = encodings_from_json(saved.get("encodings", {}))
                labelled = [isinstance(encodings.get(name), Labels) for name in names]
                return cls(
                    tree,
                    tuple(names),
                    primitives,
                    digits=digits,
                    uncertainty=known,
                    cells=excel.checked_cells(names, saved.get("cells", [])),
                    encodings=encodings,
                    varying=varying_from_json(saved.get("varying", []), known, labelled),
                    **{key: saved.get(key) and float(saved[key]) for key in _FIGURES},
                )
        raise storage.damaged("one of its names, nodes, digits and scores is missing or of the wrong kind")

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the cached closures behind, which pickle cannot carry."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self))

    def to_sympy(self) -> Any:
        """A SymPy expression in plain symbols that carry the columns' names."""
        return expression(self._opened, self.names, self.primitives, self.lookups)

    def export(self, format: str, digits: int | None = None) -> str:
        """The formula as "python", "sympy", "latex", "c" or "excel" text.

        Unless told, LaTeX has the digits that `str()` shows, and the others have all.
        """
        digits = digits or (self.digits if format == "latex" else None)
        if format not in FORMATS:
            raise FormulaError(unknown("format", format, FORMATS))
        tree = self._opened if digits is None else rounded(self._opened, digits)
        lookups = [lookup.rounded(digits) for lookup in self.lookups] if digits else self.lookups
        names = excel.cells_of(self.names, self.cells) if format == "excel" else self.names
        encoded = {i: self.encodings[name] for i, name in enumerate(self.names) if name in self.encodings}
        return FORMATS[format](tree, names, self.primitives, encoded, lookups)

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
