"""How believable a formula is before its errors are seen, in nats."""

import math
from collections.abc import Mapping

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.errors import RecipeError, unknown
from evoframe.formula.evidence.numbers import simple_numbers
from evoframe.formula.evidence.probes import Probes
from evoframe.formula.evidence.structure import FEW_ROWS, NODE, Prices, Weights, price_each
from evoframe.formula.loss import SQUARED, Loss
from evoframe.formula.origins import Origins
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs

READABLE_NATS, READABLE_NATS_A_COLUMN, PRECISE = 4.0, 12.0, 0.003
"""What people take in. Each further nat must cut the noise by a share, which falls once the formula leaves
more than `PRECISE` of the variance."""
BEYOND_DOUBT = 1e-12
"""A formula that leaves less of the variance is a law. Its length would only favour a fitted 1.0 over 1."""
DRIFTING = 0.25
"""Terms that are known shapes, as a spectrum's peaks are, do not count, unless neighbouring errors are still
so correlated: then they only trace a drift."""
FREELY_WILD = 3
"""With this few fitted constants, a formula's extremes are a law's and not a fit's."""

_TERM_OF = {"add": "sum", "sub": "sum", "mul": "product", "div": "product", "exp": "function"}
_TERM_OF |= {
    "log": "function",
    "pow": "power",
    "square": "power",
    "sqrt": "power",
    "sin": "wave",
    "cos": "wave",
}


class Prior:
    """`known` shapes, such as hints and textbook curves, cost the given nats wherever they appear."""

    def __init__(
        self,
        data: Dataset,
        primitives: PrimitiveSet,
        weights: Weights | None = None,
        known: tuple[Programs, Floats] | None = None,
        loss: Loss = SQUARED,
    ) -> None:
        self.weights = weights = weights or Weights()
        self._probes, self._rows, origins = Probes(data, primitives, loss), data.rows, Origins(data.columns)
        usual = np.array(
            [getattr(weights, _TERM_OF.get(p.name, "rare_function")) for p in primitives.by_code]
        )
        surcharges = usual * [p.cost - 1 for p in primitives.by_code]
        surcharges[[p.name not in primitives for p in primitives.by_code]] = np.inf
        table = usual, surcharges, primitives.arity_by_code, data.rows, origins.values, origins.wasted_nats
        self._prices = Prices(weights, *table, *simple_numbers(), *np.zeros((3, 1)))
        if known and len(nats := known[1]):
            _, signatures, slots, _ = self._priced(known[0])
            order = signatures.argsort()
            self._prices = self._prices._replace(
                known=signatures[order], known_nats=nats[order], known_slots=slots[order]
            )

    def nats(self, programs: Programs) -> Floats:
        """For each program's build alone."""
        nats: Floats = self._priced(programs)[0]
        return nats

    @np.errstate(all="ignore")
    def behaviour_nats(self, programs: Programs, unexplained: Floats) -> Floats:
        """For poles, excursions and length, which count for more the more rows could hide them.

        `unexplained` is the noise's variance as a share of a constant's.
        """
        weights, rows = self.weights, self._rows + FEW_ROWS
        has_pole, is_unseen = self._probes.poles(programs)
        nats = np.where(is_unseen & (unexplained > BEYOND_DOUBT), np.inf, rows * has_pole) * weights.pole
        if (wild := (programs.tunable.sum(axis=1) > FREELY_WILD) & ~has_pole).any():
            as_errors = np.log1p(self._probes.excursions(programs[wild]) / unexplained[wild]) / 2
            nats[wild] += rows * np.fmin(as_errors, weights.excursion)
        nats += rows * weights.excursion * np.sqrt(unexplained) * self._probes.fail_at_zero(programs)
        columns = np.sort(np.where(programs.used & (programs.codes == VARIABLE), programs.values, -1))
        inputs = (np.diff(columns, prepend=-1) > 0).sum(axis=1)
        build, _, _, familiar = self._priced(programs)
        surplus = np.maximum(build - READABLE_NATS - READABLE_NATS_A_COLUMN * inputs, 0)
        if (excused := surplus * familiar > 0).any():
            familiar[excused] *= np.maximum(1 - self._probes.drifts(programs[excused]) / DRIFTING, 0)
            surplus = np.maximum(surplus - familiar, 0)
        length: Floats = rows * surplus * weights.length * np.fmin(1, PRECISE / unexplained)
        return np.nan_to_num(nats, posinf=np.inf) + length * (unexplained > BEYOND_DOUBT)

    @property
    def node_nats(self) -> float:
        """What a usual node costs, for a search that must guess at a score."""
        return (self.weights.sum + self.weights.product + self.weights.column) / 2

    def constant_nats(self, unexplained: float, rows: float) -> float:
        """All that one more fitted constant adds to the score of a formula with this much noise."""
        return self.weights.constant + math.log(rows / min(unexplained, 1.0) ** self.weights.digits) / 2

    def _priced(self, programs: Programs) -> Floats:
        found, nodes = np.empty((4, len(programs))), np.zeros(programs.codes.shape[1], NODE)
        price_each(programs.codes, programs.values, programs.lengths, self._prices, nodes, found)
        return found


def read_weights(changes: Mapping[str, float]) -> Weights:
    if stray := [name for name in changes if name not in Weights._fields]:
        raise RecipeError(f"problem.prior: {unknown('term', stray[0], Weights._fields)}")
    return Weights(**{name: float(nats) for name, nats in changes.items()})
