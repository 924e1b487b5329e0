"""Reads the starting points that a user gives in `population.start`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evoframe.arrays import Array, Memory
from evoframe.errors import RecipeError
from evoframe.parts.representation import Representation
from evoframe.recipe.schema import PopulationSettings


def starting_genomes(
    settings: PopulationSettings, representation: Representation, memory: Memory, like: Array
) -> Array:
    """One solution, or else a list of them, as valid genomes with the shape and type of `like`."""
    if settings.start is None:
        return like[:0]
    complaints = []
    for solutions in ([settings.start], settings.start):
        try:
            genomes = _genomes(solutions, representation, memory, like)
        except RecipeError as error:
            complaints.append(str(error))
        except TypeError, ValueError, AttributeError, KeyError:
            continue  # it is not of this form
        else:
            if len(genomes) > settings.size:
                raise RecipeError(
                    f"population.start: {len(genomes)} do not fit a population of {settings.size}"
                )
            return genomes
    genes = f" of {like.shape[1]} genes" if like.ndim == 2 else ""
    complaints.append(f"give a solution{genes}, or a list of them, not {settings.start!r:.60}")
    raise RecipeError(f"population.start: {complaints[0]}")


def _genomes(solutions: Iterable[Any], representation: Representation, memory: Memory, like: Array) -> Array:
    given = representation.from_solutions(list(solutions))
    if given.shape[1:] != like.shape[1:]:
        raise ValueError
    with np.errstate(invalid="ignore"):
        genomes = given.astype(like.dtype)
    if like.dtype.kind in "iu" and (genomes != given).any():
        raise RecipeError("the genes must be whole numbers")
    for genome in genomes:
        for violation in representation.violations(genome, memory):
            raise RecipeError(violation)
    return genomes
