"""Works out a fitted formula's uncertainty and its leave-one-out loss, from one decomposition."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.formula.evidence.noise import COUNTING
from evoframe.formula.loss import Huber, Loss
from evoframe.formula.loss.robust import ORDINARY_SHARE
from evoframe.formula.results.breaks import break_errors
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import Uncertainty, parameter_jacobian
from evoframe.formula.tree import fitted_values

_RANK = 1e-11
"""A direction that is this much weaker than the strongest is not fixed by the data."""
_FULL_LEVERAGE, _WHOLLY_FIXED = 1 - 1e-9, 1 - 1e-8
"""Each is 1 but for rounding: a row that alone fixes a constant, and a parameter that the data fix."""
_ORDINARY_SCALES = 2.7
"""Times the Huber scale, that is 3.5 standard deviations of normal noise."""


@np.errstate(all="ignore")
def assessed(
    formula: Formula,
    sample: Dataset,
    rows: int,
    noise: Loss,
    loss: Loss,
    parameters: tuple[Sequence[str], Sequence[int]] | None = None,
) -> Formula:
    """The formula with `uncertainty` and `held_out`. It was fitted to `rows` rows, of which this is a sample.

    `noise` is the loss that it was fitted under, and `loss` the one that it is reported in.
    `parameters` are names, and the one that each fitted constant stands for; by default each has its own.
    """
    constants = len(fitted_values(formula.tree))
    names, ties = parameters or (fresh_names(formula.names, constants), range(constants))
    predictions, derivatives = parameter_jacobian(formula.tree, formula.primitives, sample.columns, ties)
    scales, share = noise.spread(predictions), sample.rows / rows
    errors = np.where(scales > 0, noise.residuals(sample.target, predictions) * scales, 0)
    root_weights = np.sqrt(sample.weights) / scales
    root_weights[~np.isfinite(root_weights)] = 0
    derivatives *= root_weights
    if not (np.isfinite(derivatives).all() and np.isfinite(errors @ errors)):
        return formula
    leverages, spread, is_fixed = decomposed(derivatives)
    leverages *= share
    freedom = rows - spread.shape[1]

    pulls, variance = errors, float(np.mean((errors * root_weights) ** 2))
    if noise.is_robust(sample.target):
        pulls, variance = _robust_pulls(errors, root_weights, noise)
    shifts = pulls * leverages / (1 - leverages)
    is_count = loss.noise_power == COUNTING  # whose predictions must stay positive
    left_out = (
        predictions * np.exp(-np.nan_to_num(shifts / predictions)) if is_count else predictions - shifts
    )
    before, after = (loss.mean(sample.target, p, sample.weights) for p in (predictions, left_out))
    held_out = float((formula.loss or 0.0) + after - before) if leverages.max() < _FULL_LEVERAGE else math.inf

    correction = rows / max(freedom, 1)
    dispersion = (
        1 if noise.knows_variance(sample.target) else np.mean((pulls * root_weights) ** 2) * correction
    )
    spread *= math.sqrt(dispersion * share)
    standard_errors = np.hypot.reduce(spread, axis=1, initial=0).tolist()  # squares could underflow
    if not (np.isfinite(spread).all() and math.isfinite(variance)):
        return formula
    for parameter, error in break_errors(formula, ties, spread, sample.columns):
        standard_errors[parameter], is_fixed[parameter] = error, math.isfinite(error)
    uncertainty = Uncertainty(
        list(names),
        list(ties),
        [None] * len(names),
        [
            error if known and freedom else None
            for error, known in zip(standard_errors, is_fixed, strict=True)
        ],
        spread.tolist(),
        freedom,
        variance * correction,
        noise.noise_power,
        float(1 / np.mean(1 / sample.weights)),
        noise.noise_floor,
    )
    return replace(formula, uncertainty=uncertainty, held_out=held_out if math.isfinite(held_out) else None)


def decomposed(derivatives: Floats) -> tuple[Floats, Floats, Mask]:
    """The rows' leverages, a root of the covariance for unit noise, and which parameters the data fix."""
    sizes = np.abs(derivatives).max(axis=1, keepdims=True)
    sizes[sizes == 0] = 1
    by_row, strengths, by_parameter = np.linalg.svd((derivatives / sizes).T, full_matrices=False)
    seen = strengths > _RANK * strengths.max(initial=0)
    directions = by_parameter[seen].T
    is_fixed = (directions**2).sum(axis=1) > _WHOLLY_FIXED
    return (by_row[:, seen] ** 2).sum(axis=1), directions / strengths[seen] / sizes, is_fixed


def _robust_pulls(errors: Floats, root_weights: Floats, loss: Loss) -> tuple[Floats, float]:
    """Errors that would move a least-squares fit as these move a robust one; and the ordinary rows' variance.

    Other robust losses count as a Huber loss of small scale, which is close to the absolute loss.
    """
    sizes = np.abs(errors)
    narrow = min(ORDINARY_SHARE, 1.5 * len(sizes) ** -0.25)  # a share of the rows that shrinks as they grow
    scale = (
        (loss.scale or np.quantile(sizes, ORDINARY_SHARE))
        if isinstance(loss, Huber)
        else np.quantile(sizes, narrow)
    )
    pulls = errors.clip(-scale, scale) / max(np.mean(sizes <= scale), 1 / len(sizes))
    weighted = sizes * root_weights
    ordinary = weighted <= _ORDINARY_SCALES * np.quantile(weighted, ORDINARY_SHARE, method="higher")
    return pulls, float(np.mean(weighted[ordinary] ** 2))


def fresh_names(taken: Sequence[str], needed: int) -> list[str]:
    return list(islice((name for number in count(1) if (name := f"c{number}") not in taken), needed))
