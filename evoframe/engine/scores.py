"""Reads what a fitness returns, as costs and traits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Memory
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.evaluation import Evaluation
from evoframe.parts.traits import ERRORS, OBJECTIVES, VIOLATION

# An infeasible genome costs its violation times a vast number, in every objective. So any selection that
# compares costs, DEAP's included, puts the feasible first and ranks the others by violation.
COST_OF_VIOLATION = 1e250
VIOLATION_RANGE = 1e-40, 1e40
INFEASIBLE = 1e200
"""The costs of the infeasible lie above this."""


def scores_of_batch(returned: Any, genomes: Array, search: Search) -> Population:
    """`returned` has a row for each genome."""
    count = len(genomes)
    if not isinstance(returned, Evaluation):
        return Population(genomes, _costs(returned, count, search))
    costs = _costs(returned.value, count, search)
    traits: Memory = {}
    if returned.errors is not None:
        traits[ERRORS] = np.fmin(_rows(returned.errors, count, "errors", search), np.inf)
    if returned.constraints is None and returned.equalities is None:
        return Population(genomes, costs, traits)
    violations = np.zeros(count)
    if returned.constraints is not None:
        violations += _excess(_rows(returned.constraints, count, "constraints", search))
    if returned.equalities is not None:
        violations += _excess(
            abs(_rows(returned.equalities, count, "equalities", search)) - returned.tolerance
        )
    traits |= {VIOLATION: np.fmin(violations, np.inf), OBJECTIVES: costs}
    penalties = np.fmin(violations.clip(*VIOLATION_RANGE) * COST_OF_VIOLATION, np.inf)
    return Population(genomes, np.where(violations[:, None] == 0, costs, penalties[:, None]), traits)


def scores_of_each(returned: Any, genomes: Array, search: Search) -> Population:
    """`returned` has what the fitness gave for each genome."""
    kinds = set(map(type, returned))
    if Evaluation not in kinds:
        values = returned if len(kinds) == 1 else list(map(_listed, returned))  # some may be a bare NaN
        return Population(genomes, _costs(values, len(genomes), search))
    if len(kinds) == 1 and len({_outline(each) for each in returned}) == 1:
        return scores_of_batch(_stacked(returned), genomes, search)
    return join_scores(
        [scores_of_each([each], genomes[[row]], search) for row, each in enumerate(returned)], search
    )


def join_scores(parts: Sequence[Population], search: Search) -> Population:
    if len(parts) == 1:
        return parts[0]
    cases = {part.traits[ERRORS].shape[1] for part in parts if ERRORS in part.traits}
    if len(cases) > 1 or len({part.costs.shape[1] for part in parts}) > 1:
        name = search.fitness.part.name
        raise PluginError(f"fitness {name} must return as many values and errors for every genome")
    return Population.join(*parts)


def _excess(amounts: Floats) -> Floats:
    excess: Floats = np.maximum(amounts, 0).sum(axis=1)
    return excess


def _listed(value: Any) -> Any:
    return None if value is None else np.atleast_1d(value).tolist()


def _outline(one: Evaluation) -> tuple[Any, ...]:
    """Evaluations of one outline can be stacked."""
    optional = one.constraints, one.equalities, one.errors
    return one.tolerance, *(None if part is None else np.size(part) for part in optional)


def _stacked(evaluations: Sequence[Evaluation]) -> Evaluation:
    def column(name: str) -> Any:
        values = [_listed(getattr(each, name)) for each in evaluations]
        return None if values[0] is None and name != "value" else values

    return Evaluation(
        column("value"),
        column("constraints"),
        equalities=column("equalities"),
        tolerance=evaluations[0].tolerance,
        errors=column("errors"),
    )


def _numbers(values: Any, count: int) -> Floats | None:
    """As a table of `count` rows, if that is what they are."""
    try:
        array = np.asarray(values)
    except ValueError:
        return None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or len(array) != count:
        return None
    return array.reshape(count, array.size // count)


def _costs(values: Any, count: int, search: Search) -> Floats:
    """Shape `(count, objectives)`, with NaN as the worst."""
    table, part = _numbers(values, count), search.fitness.part
    if table is None or not table.size or len(search.signs) not in (1, table.shape[1]):
        objectives = "a number" if len(search.signs) == 1 else f"{len(search.signs)} numbers"
        expected = f"{objectives} for each of its {count} rows" if part.batch else objectives
        got = f"{values if part.batch else values[0]!r:.80}"
        raise PluginError(f"fitness {part.name} must return {expected}, but returned {got}")
    costs: Floats = table * search.signs
    return np.fmin(costs, np.inf, out=costs)


def _rows(values: Any, count: int, name: str, search: Search) -> Floats:
    table, part = _numbers(values, count), search.fitness.part
    if table is None:
        rows = f", with a row for each of its {count} genomes (see np.column_stack)" if part.batch else ""
        got = f"{values if part.batch else values[0]!r:.80}"
        raise PluginError(f"fitness {part.name} must give its {name} as numbers{rows}, but gave {got}")
    if table.dtype.kind == "b" and name != "errors":
        raise PluginError(f"fitness {part.name} must give its {name} as amounts, not as true or false")
    return table.astype(float, copy=False)
