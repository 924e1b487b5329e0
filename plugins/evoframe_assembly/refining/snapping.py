"""Makes fitted numbers exact, or drops them, where the data cannot tell the difference."""

import math
from contextlib import suppress
from functools import lru_cache

import numpy as np

from evoframe import Dataset, Floats, Mask, inner, kernel
from evoframe.formula import Prior, jacobian, simple_numbers
from evoframe_assembly.context import Context
from evoframe_assembly.forms import Sum, group
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.layout import FittedForm, Slot

HIGHEST_POWER, RAREST_FRACTION_NATS = 14, 4.0
_COARSE_ROWS, _COARSE_POWER_ERROR = 20, 0.03
_POWER, _COEFFICIENT, _SCALE = range(3)
"""What a slot holds. A scale is the coefficient of a term with fitted powers: it can only vanish."""


def snapped(fit: FittedForm, context: Context, data: Dataset, coarse: bool, noisy: bool = False) -> Sum:
    """The form with the snaps that shorten its description; empty if there are none.

    A `coarse` snap suits a form that is still wrong: its errors are not noise, and say little about digits.
    On `noisy` data a coefficient is a measurement, and moves by two standard errors at most.
    """
    prior, slots = context.problem.objective.prior, fit.layout.slots
    if not slots:
        return ()
    predictions, slopes = jacobian(*fit.program, data.columns, context.primitives)
    weights = data.weights * context.loss.weights(data.target, predictions)
    spare = max(data.rows - len(slots), 1)
    rounding = 1e-26 * (weights @ data.target**2) / data.rows
    doubt = max(1.0, data.rows / _COARSE_ROWS) if coarse else 1.0
    variance = doubt * (weights @ (data.target - predictions) ** 2) / spare + rounding
    slopes *= np.sqrt(weights / variance)
    information = slopes @ slopes.T
    if not np.isfinite(information).all():
        return ()
    values, exact = np.array(fit.values), np.zeros(len(slots), np.bool_)
    kinds, dropped = np.array([_stakes(slot, prior) for slot in slots]).T.copy()
    constant = context.constant_nats(fit.loss, data.rows / doubt)
    prices = constant, constant + prior.weights.fitted_power
    reach, slack = 4 / doubt if noisy else math.inf, _COARSE_POWER_ERROR**2 * coarse
    _snap(
        values, exact, _covariance(information), kinds, dropped, *prices, slack, reach, *_exact_numbers(prior)
    )
    if exact.any():
        with suppress(ArithmeticError):
            return normal(fit.layout.rebuilt(values.tolist(), exact.tolist()))
    return ()


@lru_cache(maxsize=1)
def _exact_numbers(prior: Prior) -> tuple[Floats, Floats, Floats, Floats]:
    """The powers that are worth trying and their prices, then the same for coefficients."""
    numbers, unusual = simple_numbers()
    is_fraction = ((3 * numbers) % 1 == 0) | ((4 * numbers) % 1 == 0)
    is_power = ((numbers % 1 == 0) | (is_fraction & (unusual < RAREST_FRACTION_NATS) & (numbers < 3))) & (
        numbers <= HIGHEST_POWER
    )
    powers, weights = numbers[is_power], prior.weights
    power_nats = np.where(np.isin(powers, (0.5, 2)), weights.power, 2 * weights.power + unusual[is_power])
    return powers, power_nats * (powers != 1), numbers, (weights.number + unusual) * (numbers != 1)


def _stakes(slot: Slot, prior: Prior) -> tuple[int, float]:
    """The slot's kind, and about the nats that its nodes take, which go if it becomes 0."""
    node = prior.node_nats
    if slot.factor is None:
        kind = _SCALE if any(factor.free for factor in slot.term.factors) else _COEFFICIENT
        # Small, so that the term's powers settle first: until then they could stand in for it.
        return kind, node * (1 if kind == _SCALE else group(slot.term).size)
    base = slot.factor.base
    return _POWER, node * (2 if isinstance(base, int) else base.size)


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
                better, number = _best_entry(value, variance, fitted, numbers, number_nats, gain)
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
