"""Constants that have a value for each group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
lazy from pydantic import TypeAdapter, ValidationError

from evoframe.arrays import Floats, Indices
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.results.uncertainty import Uncertainty
from evoframe.formula.text import storage
from evoframe.formula.tree import (
    Tree,
    Variable,
    walk,
    with_constants,
    with_parameters,
)
lazy from evoframe.formula.evaluator.evaluation import jacobian


@dataclass(frozen=True)
class Varying:
    """The formula's tree holds its typical value, which is what a new group gets."""

    parameter: int
    """Its place in the formula's `Uncertainty`."""
    column: int
    codes: list[float]
    """What that column holds for each fitted group, in rising order."""
    values: list[float]
    standard_errors: list[float | None]
    deviation: float
    """The standard deviation from group to group."""
    spreads: list[list[float]]
    """For each group, and last for a new one: what takes the place of its row in `Uncertainty.spread`."""

    def places(self, table: Floats) -> Indices:
        """Each row's group; one past the last for a new one."""
        codes, found = self._codes, self._codes.searchsorted(table[:, self.column])
        return np.where(codes.take(found, mode="clip") == table[:, self.column], found, len(codes))

    def on(self, table: Floats, typical: float) -> Floats:
        """Each row's value; NaN where its label is missing."""
        values = np.append(self._values, typical)[self.places(table)]
        return np.where(np.isnan(table[:, self.column]), np.nan, values)

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _codes(self) -> Floats:
        return np.array(self.codes)

    @cached_property
    def _values(self) -> Floats:
        return np.array(self.values)


def opened(tree: Tree, ties: Sequence[int], varying: Sequence[Varying], features: int) -> Tree:
    """The tree with a further column in place of each varying constant."""
    columns = {each.parameter: Variable(column) for column, each in enumerate(varying, features)}
    return with_constants(tree, map(columns.get, ties))


def widened(table: Floats, varying: Sequence[Varying], typical: Sequence[float]) -> Floats:
    """The table with those columns. `typical` has each parameter's value."""
    return np.vstack([table.T, *(each.on(table, typical[each.parameter]) for each in varying)]).T


def values_and_errors(
    tree: Tree, primitives: PrimitiveSet, known: Uncertainty, varying: Sequence[Varying], table: Floats
) -> tuple[Floats, Floats]:
    """Each row's value, and the standard deviation that the constants' errors give it."""
    features, typical = table.shape[1], [estimate.value for estimate in known.estimates(tree)]
    program = Programs.from_trees([opened(tree, known.ties, varying, features)], primitives)
    leaves = walk(with_parameters(tree, known.ties, features))
    nodes = np.flatnonzero([isinstance(leaf, Variable) and leaf.column >= features for leaf in leaves])
    values, derivatives = jacobian(program, 0, widened(table, varying, typical).T, primitives, nodes)
    derivatives = np.equal.outer(range(len(typical)), known.ties) @ np.nan_to_num(
        derivatives, posinf=0, neginf=0
    )
    shared = np.reshape(known.spread, (len(typical), -1 if typical else 0))
    shared[[each.parameter for each in varying]] = 0
    errors = derivatives.T @ shared
    for each in varying:
        errors += derivatives[each.parameter, :, None] * np.array(each.spreads)[each.places(table)]
    return values, np.hypot.reduce(errors, axis=1, initial=0)


def varying_from_json(saved: Any, known: Uncertainty | None, labelled: Sequence[bool]) -> tuple[Varying, ...]:
    """`labelled` says which columns hold labels."""
    if not saved:
        return ()
    try:
        varying = TypeAdapter(tuple[Varying, ...]).validate_python(saved)
    except ValidationError:
        raise storage.damaged("an entry of its varying constants is missing or of the wrong kind") from None
    for each in varying:
        if not (
            known
            and 0 <= each.parameter < len(known.names)
            and 0 <= each.column < len(labelled)
            and labelled[each.column]
            and 0 < len(each.codes) == len(each.values) == len(each.standard_errors) == len(each.spreads) - 1
            and {len(row) for row in each.spreads} == {len(known.spread[0])}
            and np.isfinite([each.codes, each.values]).all()
            and (np.diff(each.codes) > 0).all()
        ):
            raise storage.damaged("its varying constants do not match its groups")
    return varying
