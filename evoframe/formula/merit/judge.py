"""Adds up everything that counts against a formula on one table."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.merit.description import doubt_nats, error_nats, formula_nats, wildness_nats
from evoframe.formula.merit.plausibility import build_of
from evoframe.formula.merit.wildness import Needles, Wildness
from evoframe.formula.origins import Origins
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs


class Judge:
    def __init__(self, data: Dataset, primitives: PrimitiveSet) -> None:
        self._rows, self._features, self._primitives = data.rows, len(data.names), primitives
        self._wildness, self._needles = Wildness(data), Needles(data)
        self.origins = Origins(data.columns)

    @np.errstate(all="ignore")
    def nats(self, programs: Programs, unexplained: Floats, floor: float) -> Floats:
        """`unexplained` is each program's misfit as a share of a constant's; below `floor` it is rounding."""
        rows, primitives, constants = self._rows, self._primitives, programs.tunable.sum(axis=1)
        unexplained = unexplained + self._needles(programs, primitives, unexplained)
        plain, digits = self.origins.counted_from(programs)
        return (
            error_nats(unexplained, constants, rows, floor)
            + wildness_nats(self._wildness(programs, primitives), unexplained, constants, rows)
            + doubt_nats(build_of(plain, primitives), unexplained, constants, rows)
            + formula_nats(plain, primitives, self._features, rows)
            + digits
        )
