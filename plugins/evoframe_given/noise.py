"""A given formula is fitted by plain least squares, unless its errors show that this would mislead."""

import math
from dataclasses import replace

import numpy as np

from evoframe import Dataset, Formula
from evoframe.formula import SQUARED, FormulaModel, Likelihood, redundancy

NATS_A_ROW, OVERWHELMING_NATS = math.log(2), 50.0
"""Least squares gives way to a noise model under which each row is twice as likely, as if its error were
halved; or, in a long table, to one with this lead in all."""
NOTABLE_NATS, STANDARD_ERRORS_APART = 3.0, 4.0
"""A smaller lead gets a note, and is enough where the two fits' constants lie this far apart."""
NOTABLE_REDUNDANCY = 2.0
SAMPLED_ROWS, WORST_ROWS = 20_000, 20


def has_even_errors(plain: FormulaModel, data: Dataset) -> bool:
    """A quick look at a long table: at some of its rows, and at those that are missed most."""
    errors = np.abs(plain.predict(data.columns.T) - data.target) * np.sqrt(data.weights)
    worst = errors.argpartition(-min(WORST_ROWS, data.rows))[-WORST_ROWS:]
    seen = data.take(np.union1d(worst, np.arange(0, data.rows, math.ceil(data.rows / SAMPLED_ROWS))))
    noise = Likelihood.of(seen).noise(plain.predict(seen.columns.T), len(plain.formula.constants))
    return noise.loss is SQUARED and bool(noise.ordinary.all())


def preferred(plain: FormulaModel, with_noise: FormulaModel, data: Dataset) -> FormulaModel:
    """Of the fit by least squares and that with a fitted noise model, with a note where they differ."""
    if not with_noise.loss_note:
        return plain
    constants = np.array([len(plain.formula.constants)])
    values = with_noise.predict(data.columns.T)
    # Least squares gets no credit for bending towards an outlier.
    plain_values = np.where(with_noise.are_set_aside(data), values, plain.predict(data.columns.T))
    (even,) = Likelihood.of(data, SQUARED).nats(plain_values[None], constants)
    (fitted,) = Likelihood.of(data).nats(values[None], constants)
    # A formula's own misfit can pass for uneven noise, but shows as rows that err together.
    lead = (even - fitted) / redundancy(with_noise.formula, data.sample(SAMPLED_ROWS))
    is_contradicted = lead > NOTABLE_NATS and _disagree(plain.formula, with_noise.formula)
    if is_contradicted or lead > min(NATS_A_ROW * data.rows, OVERWHELMING_NATS):
        return _noted(with_noise, "Plain least squares would mislead here; the loss 'squared' insists on it.")
    if lead < NOTABLE_NATS and not with_noise.set_aside:
        return plain
    count = len(with_noise.set_aside)
    outliers = f"set aside row {with_noise.set_aside[0]}" if count == 1 else f"set aside {count:,} rows"
    change = outliers if count else f"let the noise grow with {plain.target_name}"
    return _noted(plain, f"This is plain least squares. The loss 'auto' would {change}.")


def with_misfit_noted(model: FormulaModel, data: Dataset) -> FormulaModel:
    if model.formula.r2 == 1 or redundancy(model.formula, data.sample(SAMPLED_ROWS)) < NOTABLE_REDUNDANCY:
        return model
    return _noted(
        model,
        "Neighbouring rows err together, so the formula misses something, "
        "and its constants are less sure than their standard errors say.",
    )


def _disagree(one: Formula, other: Formula) -> bool:
    others = {constant.name: constant for constant in other.constants}
    return any(
        abs(a.value - b.value) > STANDARD_ERRORS_APART * max(a.standard_error, b.standard_error)
        for a in one.constants
        if (b := others.get(a.name)) and a.standard_error and b.standard_error
    )


def _noted(model: FormulaModel, note: str) -> FormulaModel:
    return replace(model, notes=[*model.notes, note])
