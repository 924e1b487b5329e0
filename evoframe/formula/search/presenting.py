"""From the choice to a model: each formula's figures, the front, the rivals and the noise."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoframe.dataset import Dataset
from evoframe.formula.evaluator.evaluation import losses
from evoframe.formula.evidence.likelihood import EXACT
from evoframe.formula.knowledge.unit_rule import parameter_exponents
from evoframe.formula.knowledge.vocabulary import without_costs
from evoframe.formula.loss import LOSSES, SQUARED
from evoframe.formula.results.assessment import assessed
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.log_odds import LogOddsModel
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.uncertainty import Uncertainty
from evoframe.formula.results.wording import noise_in_words
from evoframe.formula.search.naming import Law
from evoframe.formula.search.rivals import Rivalry
from evoframe.formula.search.selection import Candidate, ever_better
from evoframe.formula.search.serial import redundancy
from evoframe.formula.search.whole_table import Choice
from evoframe.formula.tree import (
    Tree,
    with_parameters,
)

CHOSEN_ROWS, OTHER_ROWS = 20_000, 2000
"""The most rows on which the chosen formula's uncertainty is found; and the others'."""


class Presentation:
    """`data` holds all rows. A `law` is the chosen formula under its name, in its usual parameters."""

    def __init__(self, choice: Choice, data: Dataset, validation: Dataset | None, law: Law | None) -> None:
        self._candidates, self._objective, self._noise = [*choice.candidates], choice.objective, choice.noise
        self._data, self._validation, self._law, self._redundancy = data, validation, law, 1.0
        if law:
            self._candidates[0] = self._candidates[0]._replace(tree=law.tree)
        if self._objective.named_loss:  # a robust one only weighs its outliers down
            self._noise = self._noise._replace(ordinary=np.ones_like(self._noise.ordinary))
        rows, ordinary, loss = self._objective.data, self._noise.ordinary, self._noise.loss.named
        self._fitted = rows if ordinary.all() else rows.take(ordinary)
        self._loss = LOSSES["huber"] if loss is SQUARED and not ordinary.all() else loss

    @np.errstate(all="ignore")
    def model(self) -> FormulaModel:
        data, objective, noise, candidates = self._data, self._objective, self._noise, self._candidates
        constant = objective.fitted(objective.programs([objective.constant]), noise)
        *formulas, baseline = self._measured([*candidates, Candidate(constant.tree(0, objective.primitives))])
        many = self._fitted.sample(CHOSEN_ROWS)
        few = many.sample(OTHER_ROWS)
        is_given = formulas[0].score is None  # it keeps the usual standard errors
        if not (is_given or noise.is_exact or noise.loss.has_link):
            self._redundancy = redundancy(formulas[0], many)
        formulas[0] = self._assessed(formulas[0], many, self._law)

        rivalry = Rivalry(formulas, few, noise)
        formulas = [replace(f, probability=rivalry.chances.get(place)) for place, f in enumerate(formulas)]
        front, hints = _front(formulas, noise.is_exact), [i for i, c in enumerate(candidates) if c.hint]
        for place in {*front, *rivalry.chances, *hints} - {0}:
            formulas[place] = self._assessed(formulas[place], few)

        words = noise_in_words(formulas[0], objective.data, noise)
        shape = objective.knowledge.constraints.shape
        is_plain = objective.named_loss or (noise.loss is SQUARED and noise.ordinary.all())
        model = FormulaModel(
            [formulas[place] for place in front],
            front.index(0),
            data.target_name,
            self._assessed(baseline, few),
            self._loss.name,
            "" if is_plain else words,
            noise=words,
            set_aside=sorted(np.asarray(objective.data.row_numbers)[~noise.ordinary].tolist()),
            ranges=[(float(column.min()), float(column.max())) for column in data.columns],
            rivals=[formulas[place] for place in rivalry.chances if place],
            next_measurement=rivalry.next_measurement(),
            hints={candidates[place].hint: formulas[place] for place in hints},
            law=self._law.name if self._law else "",
            notes=[f"Proved over the inputs' ranges: it {shape}."] if shape else [],
        )
        model = LogOddsModel.of(model, data) if self._loss.has_link else model
        return model.validated(self._validation, self._loss) if self._validation else model

    def _measured(self, candidates: Sequence[Candidate]) -> list[Formula]:
        """With their losses on all rows."""
        data, objective = self._data, self._objective
        programs, primitives = (
            objective.programs([c.tree for c in candidates]),
            without_costs(objective.primitives),
        )
        means = losses(programs, data, primitives, self._loss, objective.n_jobs)
        squared = means if self._loss is SQUARED else losses(programs, data, primitives)
        variance = np.cov(data.target, aweights=data.weights, ddof=0)
        r2 = 1 - squared / variance if variance > 0 else 1.0 * (squared <= (EXACT * data.target[0]) ** 2)
        return [
            Formula(
                c.tree,
                data.names,
                primitives,
                mean,
                share,
                cells=data.cells,
                encodings=data.encodings,
                score=c.score,
            )
            for c, mean, share in zip(candidates, means.tolist(), r2.tolist(), strict=True)
        ]

    def _assessed(self, formula: Formula, sample: Dataset, law: Law | None = None) -> Formula:
        """With its digits, its uncertainty and its constants' units."""
        rounded, parameters = formula.rounded_for(sample), law.parameters if law else None
        formula = assessed(rounded, sample, self._fitted.rows, self._noise.loss, self._loss, parameters)
        known = formula.uncertainty and self._with_units(
            formula.uncertainty.widened(math.sqrt(self._redundancy)), formula.tree, len(formula.names)
        )
        return replace(formula, uncertainty=known)

    def _with_units(self, known: Uncertainty, tree: Tree, features: int) -> Uncertainty:
        if not (rule := self._objective.knowledge.constraints.units):
            return known
        model, values = with_parameters(tree, known.ties, features), [c.value for c in known.estimates(tree)]
        exponents = parameter_exponents(model, values, rule.units.written, rule.primitives)
        return replace(known, units=[*map(rule.units.write, exponents)])


def _front(formulas: Sequence[Formula], is_exact: bool) -> list[int]:
    """The places of a front through the first formula: sizes rise and losses fall along it."""
    sizes, means = np.array([f.size for f in formulas]), np.array([f.loss for f in formulas])
    smaller, larger = (sizes < sizes[0]) & (means > means[0]), (sizes > sizes[0]) & (not is_exact)
    places = np.r_[0, np.flatnonzero((smaller | larger) & np.isfinite([f.score or 0 for f in formulas]))]
    front: list[int] = places[ever_better(sizes[places], means[places])].tolist()
    return front or [0]
