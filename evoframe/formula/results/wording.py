"""The noise, in plain words."""

import math

import numpy as np

from evoframe.dataset import Dataset
from evoframe.formula.evidence.noise import COUNTING, Noise
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import Uncertainty

NAMED_ROWS, NEIGHBOURS = 8, 3
NOTABLE_DEVIATIONS = 2.5
WIDE_SCATTER = 0.3
"""Past this, noise in proportion reads better as a factor than as a percentage."""


def noise_in_words(formula: Formula, data: Dataset, noise: Noise) -> str:
    """Its standard deviation, and the rows that were set aside."""
    return " ".join(
        filter(None, [_size(formula, data, noise), _if_counts(formula, data, noise), _outliers(data, noise)])
    )


def _size(formula: Formula, data: Dataset, noise: Noise) -> str:
    name, loss, known = data.target_name, noise.loss, formula.uncertainty
    if noise.is_exact:
        return "The formula is exact."
    if known is None or known.freedom < 1:
        return ""
    if loss.knows_variance(data.target):
        return _dispersion(known, data)
    deviation = math.sqrt(known.noise / known.usual_weight)
    rows = " on a row of usual weight" if np.ptp(data.weights) else ""
    if not loss.noise_power:
        return f"The noise in {name} is about {_rough(deviation)}{rows}."
    if loss.noise_power == COUNTING:
        sizes = np.abs(data.target[noise.ordinary])
        least, most = map(_rough, deviation * loss.spread(np.array([sizes.min(), sizes.max()])))
        return f"The noise grows with the square root of {name}, from about {least} to {most}{rows}."
    share = f"{_rough(100 * deviation)}% of each value"
    if loss.named.noise_power:
        is_wide = deviation > WIDE_SCATTER and loss.noise_floor
        size = f"a factor of {_rough(math.exp(deviation))}" if is_wide else share
        return f"The noise is in proportion to {name}: about {size}{rows}."
    return f"The noise in {name} is about {_rough(deviation * loss.noise_floor)} plus {share}{rows}."


def _dispersion(known: Uncertainty, data: Dataset) -> str:
    """Pearson's statistic against its own scatter. Single trials cannot show any."""
    if np.isin(data.target, (0, 1)).all():
        return ""
    if _is_chance(known.noise or 1, known.freedom):
        return f"The scatter of {data.target_name} is that of chance alone."
    factor = _rough(math.sqrt(known.noise))
    return (
        f"The scatter of {data.target_name} is {factor} times that of chance alone. "
        f"The standard errors are those of chance; multiply them by {factor}."
    )


def _if_counts(formula: Formula, data: Dataset, noise: Noise) -> str:
    """Under uneven noise a formula is the median, which for small counts lies well below the mean."""
    y = data.target[noise.ordinary]
    if noise.is_exact or not noise.loss.noise_floor or (y != np.abs(y).round()).any():
        return ""
    means, freedom = formula.predict(data.columns.T)[noise.ordinary], max(len(y) - len(formula.constants), 1)
    if means.min() <= 0 or not _is_chance(float(np.sum((y - means) ** 2 / means)) / freedom or 1, freedom):
        return ""
    return "It is that of counts; if they are, the loss 'poisson' fits their mean, and not their median."


def _is_chance(dispersion: float, freedom: int) -> bool:
    return abs(math.log(dispersion)) < NOTABLE_DEVIATIONS * math.sqrt(2 / freedom)


def _outliers(data: Dataset, noise: Noise) -> str:
    if noise.ordinary.all() or data.row_numbers is None:
        return ""
    order = data.row_numbers[~noise.ordinary].argsort()
    numbers, values = (array[~noise.ordinary][order] for array in (data.row_numbers, data.target))
    rows = ", ".join(map(str, numbers[:NAMED_ROWS]))
    rows += f" and {len(numbers) - NAMED_ROWS:,} more" if len(numbers) > NAMED_ROWS else ""
    shown = ", ".join(f"{value:g}" for value in values[:NAMED_ROWS])
    subject = f"Row {rows} lies" if len(numbers) == 1 else f"Rows {rows} lie"
    places = data.columns[:, ~noise.ordinary]
    others = data.columns[:, noise.ordinary]
    between = (others >= places.min(axis=1, keepdims=True)) & (others <= places.max(axis=1, keepdims=True))
    are_neighbours = len(numbers) >= NEIGHBOURS * (1 + int(between.all(axis=0).sum()))
    doubt = " They are neighbours, so they may show something that the formula lacks." * are_neighbours
    verb = "was" if len(numbers) == 1 else "were"
    return f"{subject} far from the formula, and {verb} set aside ({data.target_name} = {shown}).{doubt}"


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"
