"""Rates in compiled form.

Fitted constants of the same size are one parameter. That is how equations share a rate constant.
"""

from collections.abc import Iterator

import numpy as np

from evoframe import Floats, Mask
from evoframe.formula import (
    CONSTANT,
    VARIABLE,
    Call,
    Constant,
    PrimitiveSet,
    Programs,
    Tree,
    is_fitted,
    sensitivities,
    with_constants,
)
from evoframe_rates.terms import Rates


class Equations:
    """Rates in compiled form, as functions of their columns and their parameters."""

    def __init__(self, rates: Rates, primitives: PrimitiveSet) -> None:
        self.rates, self.primitives = rates, primitives
        self._programs = programs = Programs.from_trees(rates, primitives)
        self._tunable = programs.tunable
        constants = programs.values[self._tunable]
        self.parameters, self.ties = np.unique(np.abs(constants), return_inverse=True)
        """The first values, and which of them each fitted constant stands for."""
        self.signs = np.where(constants < 0, -1.0, 1.0)
        self.owners = self._tunable.nonzero()[0]
        """The equation that each fitted constant belongs to."""
        self.is_inner: Mask = np.zeros(len(self.parameters), np.bool_)
        """Which parameters are anything but coefficients."""
        self.is_inner[self.ties[[inner for rate in rates for inner in _inner_constants(rate)]]] = True
        self._incidences = [self._incidence(row) for row in range(len(rates))]

    def with_parameters(self, parameters: Floats) -> Rates:
        values = self._constants(parameters)
        return tuple(
            with_constants(rate, [Constant(value) for value in values[self.owners == row].tolist()])
            for row, rate in enumerate(self.rates)
        )

    def linearised(self, columns: Floats, parameters: Floats) -> Floats:
        """Shape `(rows, rates, 1 + states + parameters)`: each rate, and its derivatives."""
        programs, states = self._programs, len(self.rates)
        programs.values[self._tunable] = self._constants(parameters)
        found = np.empty((states, 1 + states + len(parameters), columns.shape[1]))
        for row, (leaves, incidence) in enumerate(self._incidences):
            values, adjoints = sensitivities(programs, row, columns, self.primitives)
            found[row, 0] = values[0]
            np.matmul(incidence, adjoints[leaves], out=found[row, 1:])
        return np.ascontiguousarray(found.transpose(2, 0, 1))

    def _constants(self, parameters: Floats) -> Floats:
        return self.signs * parameters[self.ties]

    def _incidence(self, row: int) -> tuple[Mask, Floats]:
        """The leaves of a rate that are states or constants, and how their derivatives add up."""
        programs, states = self._programs, len(self.rates)
        codes, values = (cells[row, : programs.lengths[row]] for cells in (programs.codes, programs.values))
        incidence, own = np.zeros((states + len(self.parameters), len(codes))), self.owners == row
        variables = np.flatnonzero((codes == VARIABLE) & (values < states))
        incidence[values[variables].astype(np.intp), variables] = 1
        incidence[states + self.ties[own], np.flatnonzero(codes == CONSTANT)] = self.signs[own]
        leaves: Mask = np.any(incidence, axis=0)
        return leaves, incidence[:, leaves]


def _inner_constants(tree: Tree, inside: bool = False) -> Iterator[bool]:
    if is_fitted(tree):
        yield inside
    elif isinstance(tree, Call):
        for place, argument in enumerate(tree.arguments):
            is_linear = tree.primitive in ("add", "sub") or (tree.primitive in ("mul", "div") and not place)
            yield from _inner_constants(argument, inside or not is_linear)
