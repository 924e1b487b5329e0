"""The formulas that the data cannot tell from the chosen one, and the measurement that would."""

import math
from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.results.formula import Formula
from evoframe.formula.tree import columns_in

MOST_RIVALS, LEAST_ODDS = 5, 0.002
ALIKE = 0.1
"""Formulas that stay within this many standard deviations of each other, even beyond the rows, are one."""
PLACES = 400


class Rivalry:
    """Among formulas in order of score, of which the first is chosen and knows its uncertainty."""

    def __init__(self, formulas: Sequence[Formula], data: Dataset, noise: Noise) -> None:
        self._formulas, self._data, chosen = formulas, data, formulas[0]
        self.chances: dict[int, float] = {}
        """By place: the chosen formula's probability, then its rivals'."""
        if noise.is_exact or chosen.score is None or not (known := chosen.uncertainty):
            return
        self._places = _places_to_measure(data, formulas)
        self._values = {0: chosen.predict(self._places)}
        self._deviations = math.sqrt(known.noise / known.usual_weight) * noise.loss.spread(self._values[0])
        scores = np.array([formula.score for formula in formulas], np.float64)
        odds = np.exp(scores[0] - scores)
        for place in np.flatnonzero(odds > LEAST_ODDS)[1:].tolist():
            values = formulas[place].predict(self._places)
            if all(self._gaps(values, other).max() > ALIKE for other in self._values.values()):
                self._values[place] = values
        total = odds[[*self._values]].sum()
        self.chances = {place: float(odds[place] / total) for place in [*self._values][: 1 + MOST_RIVALS]}

    def next_measurement(self) -> dict[str, float]:
        """Where the rivals part most surely from the chosen formula; of equal places, the least far out."""
        if not (rivals := [*self.chances][1:]):
            return {}
        used = sorted({column for place in self.chances for column in columns_in(self._formulas[place].tree)})
        if not used:
            return {}
        columns, places = self._data.columns[used], self._places[:, used]
        gaps = np.array([self._gaps(self._values[rival], self._values[0]) for rival in rivals])
        parted = np.average(-np.expm1(-(gaps**2) / 8), axis=0, weights=[self.chances[r] for r in rivals])
        spans = np.ptp(columns, axis=1)
        beyond = np.fmax(np.abs((places - columns.min(axis=1)) / spans - 0.5) - 0.5, 0).mean(axis=1)
        best = places[np.argmax(parted * (1 - beyond) * np.isfinite(self._values[0]))]
        scales = np.minimum(np.abs(best), spans)
        decimals = (2 - np.floor(np.log10(np.where(scales > 0, scales, 1)))).astype(int).tolist()
        names = [self._data.names[column] for column in used]
        return dict(zip(names, map(round, best.tolist(), decimals, strict=True), strict=True))

    def _gaps(self, values: Floats, others: Floats) -> Floats:
        """In standard deviations of the noise."""
        gaps: Floats = np.nan_to_num(np.abs(values - others) / self._deviations)
        return gaps


def _places_to_measure(data: Dataset, formulas: Sequence[Formula]) -> Floats:
    """Rows with some inputs moved to within half a range of the data, keeping their signs and levels."""
    rng = np.random.default_rng(0)
    rows, others = data.columns.T[rng.integers(data.rows, size=(2, PLACES))]
    least, most = data.columns.min(axis=1), data.columns.max(axis=1)
    reach = (most - least) / 2
    low = np.where(least >= 0, np.maximum(least / 2, least - reach), least - reach)
    has_levels = ((data.columns == least[:, None]) | (data.columns == most[:, None])).all(axis=1)
    has_levels[[each.column for formula in formulas for each in formula.varying]] = True
    moved = np.where(has_levels, others, rng.uniform(low, most + reach, rows.shape))
    places: Floats = np.where(rng.random(rows.shape) < 0.5, moved, rows)
    return places
