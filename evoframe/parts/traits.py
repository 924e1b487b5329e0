"""Traits travel with an individual. Operators declare their own, and these are the loop's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoframe.arrays import Array, Memory
from evoframe.errors import PluginError

VIOLATION = "violation"
"""Under constraints: the sum of the amounts by which they are broken."""
OBJECTIVES = "objectives"
"""For one that breaks constraints: its costs, as they would be without them."""
ERRORS = "errors"
"""For each case, where an operator asks for them."""
DRAWS = "draws"
"""Under noise: the number of evaluations that the costs are the mean of."""
STANDARD_ERROR = "standard_error"
"""Under noise: that of the final answer's value."""
SLOT = "slot"
"""The row in the last generation of the individual, or of its parent, where an operator asks for it."""

MEASURED = frozenset({VIOLATION, OBJECTIVES, ERRORS, DRAWS, STANDARD_ERROR})
"""Scoring sets these."""
RESERVED = MEASURED | {SLOT}


def first_traits(declared: Mapping[str, Any], genomes: Array) -> Memory:
    """What newcomers start with. A trait is declared as one value for all, or a function of the genomes."""
    traits = {}
    for name, start in declared.items():
        values = np.array(
            start(genomes) if callable(start) else np.full((len(genomes), *np.shape(start)), start)
        )
        if values.shape[:1] != (len(genomes),):
            raise PluginError(
                f"trait {name!r} must start with a row for each genome, not shape {values.shape}"
            )
        traits[name] = values
    return traits
