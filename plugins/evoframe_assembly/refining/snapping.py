"""Makes fitted numbers exact, or drops them, where the data cannot tell the difference."""

import math
from functools import lru_cache

import numpy as np

from evoframe import Array, Dataset, Floats, Mask, inner, kernel
from evoframe.formula import Prior, Sum, jacobian, simple_numbers
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.refining.batches import Batch
from evoframe_assembly.refining.flat import TERM

_LEAST_GAIN = 1.5
"""Enough for a coefficient near 1 to be tried at 1."""
_POWER, _COEFFICIENT, _SCALE = range(3)
"""What a slot holds. A scale is the coefficient of a term with fitted powers: it can only vanish."""


def snapped(
    batch: Batch, row: int, data: Dataset, loss: float, context: Context, coarse: bool, noisy: bool = False
) -> Sum:
    """A fitted form with the snaps that shorten its description; empty if there are none.

    A `coarse` snap suits a form that is still wrong: its errors are not noise, and say little about digits.
    On `noisy` data a coefficient is a measurement, and moves by two standard errors at most.
    """
    prior, values = context.problem.objective.prior, batch.numbers(row)
    if not len(values):
        return ()
    predictions, derivatives = jacobian(batch.programs, row, data.columns, context.primitives)
    weights = data.weights * context.loss.weights(data.target, predictions)
    spare = max(data.rows - len(values), 1)
    rounding = 1e-26 * (weights @ data.target**2) / data.rows
    doubt = max(1.0, data.rows / tuning.COARSE_ROWS) if coarse else 1.0
    variance = doubt * (weights @ (data.target - predictions) ** 2) / spare + rounding
    derivatives *= np.sqrt(weights / variance)
    information = derivatives @ derivatives.T
    if not np.isfinite(information).all():
        return ()
    exact, (kinds, nodes) = np.zeros(len(values), np.bool_), _stakes(batch.tokens(row))
    dropped = prior.node_nats * nodes
    constant = context.constant_nats(loss, data.rows / doubt)
    prices = constant, constant + prior.weights.fitted_power
    reach, slack = (
        tuning.SNAP_DEVIATIONS**2 / doubt if noisy else math.inf,
        tuning.COARSE_POWER_ERROR**2 * coarse,
    )
    _snap(
        values, exact, _covariance(information), kinds, dropped, *prices, slack, reach, *_exact_numbers(prior)
    )
    return batch.form(row, values, exact.tolist()) if exact.any() else ()


@lru_cache(maxsize=1)
def _exact_numbers(prior: Prior) -> tuple[Floats, Floats, Floats, Floats]:
    """The powers that are worth trying and their prices, then the same for coefficients."""
    numbers, unusual = simple_numbers()
    is_fraction = ((3 * numbers) % 1 == 0) | ((4 * numbers) % 1 == 0)
    is_power = (
        (numbers % 1 == 0) | (is_fraction & (unusual < tuning.RAREST_FRACTION_NATS) & (numbers < 3))
    ) & (numbers <= tuning.HIGHEST_EXACT_POWER)
    powers, weights = numbers[is_power], prior.weights
    power_nats = np.where(np.isin(powers, (0.5, 2)), weights.power, 2 * weights.power + unusual[is_power])
    return powers, power_nats * (powers != 1), numbers, (weights.number + unusual) * (numbers != 1)


def _stakes(tokens: Array) -> tuple[Floats, Floats]:
    """Each fitted number's kind, and about the nodes that go if it becomes 0.

    A scale saves little, so that its term's powers settle first: until then they could stand in for it.
    """
    slots = tokens[["kind", "loose", "complexity", "is_slot"]].tolist()
    stakes = [
        (_POWER, max(nodes, 2)) if kind != TERM else (_SCALE, 1) if loose else (_COEFFICIENT, nodes)
        for kind, loose, nodes, is_slot in slots
        if is_slot
    ]
    kinds, nodes = np.array(stakes, np.float64).T.copy()
    return kinds, nodes


def _covariance(information: Floats) -> Floats:
    sizes = np.sqrt(information.diagonal()) + 1e-100
    scaling = np.outer(sizes, sizes)
    covariance: Floats = np.linalg.inv(information / scaling + 1e-13 * np.eye(len(sizes))) / scaling
    return covariance


@kernel
def _snap(
    values: Floats,
    exact: Mask,
    covariance: Floats,
    kinds: Floats,
    dropped: Floats,
    fitted_coefficient: float,
    fitted_power: float,
    slack: float,
    reach: float,
    powers: Floats,
    power_nats: Floats,
    numbers: Floats,
    number_nats: Floats,
) -> None:
    """Make the most profitable snap, let the other numbers make up for it, and repeat while any profits."""
    while True:
        best_gain, best_slot, best_value = 0.0, -1, 0.0
        for slot in range(len(values)):
            value, variance = values[slot], covariance[slot, slot]
            if exact[slot] or not variance > 0:
                continue
            is_power = kinds[slot] == _POWER
            variance += slack * is_power
            fitted = fitted_power if is_power else fitted_coefficient
            gain, target = dropped[slot] + fitted - value * value / (2 * variance), 0.0
            if is_power:
                gain, target = _best_entry(value, variance, fitted, powers, power_nats, gain)
            elif kinds[slot] == _COEFFICIENT:
                # Any loosely known value lies near a simple number, so that is worth only its own digits.
                digits = math.log(1 + value * value / variance) / 2
                better, number = _best_entry(
                    value, variance, max(digits, _LEAST_GAIN), numbers, number_nats, gain
                )
                if (value - number) ** 2 <= reach * variance:
                    gain, target = better, number
            if gain > best_gain:
                best_gain, best_slot, best_value = gain, slot, target
        if best_slot < 0:
            return
        _hold(values, covariance, best_slot, best_value)
        exact[best_slot] = True


@inner
def _best_entry(
    value: float, variance: float, fitted: float, table: Floats, nats: Floats, gain: float
) -> tuple[float, float]:
    """The entry that gains most over a `fitted` number, if it beats the `gain` of 0."""
    target = 0.0
    for entry in range(len(table)):
        own = fitted - nats[entry] - (abs(value) - table[entry]) ** 2 / (2 * variance)
        if own > gain:
            gain, target = own, math.copysign(table[entry], value)
    return gain, target


@inner
def _hold(values: Floats, covariance: Floats, slot: int, target: float) -> None:
    """Condition the Gaussian on one of its numbers."""
    shift, variance = target - values[slot], covariance[slot, slot]
    for row in range(len(values)):
        share = covariance[row, slot] / variance
        if row != slot and share:
            values[row] += share * shift
            for column in range(len(values)):
                covariance[row, column] -= share * covariance[slot, column]
            covariance[row, slot] = 0
    for column in range(len(values)):
        covariance[slot, column] = 0
    values[slot] = target
