"""A part of a form as a problem of its own: the values it should have, for the whole to fit."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import Factor, Sum, Term, form_size, group, sensitivities
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import columns_in, with_sum
from evoframe_assembly.refining.batches import Batch, Site, values_of
from evoframe_assembly.transforms import TRANSFORMS, covering


class Subproblem(NamedTuple):
    target: Floats
    smooth: Floats
    """The target as far as a form explains it: without its noise, for taking logarithms and the like."""
    root_weights: Floats
    """How much an error in each row matters to the whole."""
    old: Sum
    """What the part is now."""
    put: Callable[[Sum], Sum]
    """Gives the whole form, with a new part."""


class _Cut(NamedTuple):
    site: Site
    taken: list[int]
    kept: tuple[Factor, ...]
    old: Sum


def whole(view: Dataset, guide: Sum, context: Context) -> Subproblem:
    """The target itself. A `guide` tells which rows are outliers, and stands in where noise would mislead."""
    if not guide:
        return Subproblem(view.target, view.target, np.sqrt(view.weights), (), lambda form: form)
    smooth = values_of(guide, view, context)
    weights = view.weights * context.loss.weights(view.target, smooth)
    return Subproblem(view.target, smooth, np.sqrt(weights), (), lambda form: form)


def added_to(form: Sum, view: Dataset, context: Context) -> Subproblem:
    """A further term: the form's residuals."""
    part = whole(view, form, context)
    residuals = view.target - part.smooth
    return Subproblem(residuals, residuals, part.root_weights, (), lambda new: (*form, *new))


def divided(part: Subproblem, factors: tuple[Factor, ...], view: Dataset, context: Context) -> Subproblem:
    """What is left of the part once those factors are taken out."""
    divisor = values_of((Term(factors=factors),), view, context)
    arrays = np.array([part.target / divisor, part.smooth / divisor, part.root_weights * np.abs(divisor)])
    return _finite(arrays, part.old, lambda new: part.put((Term(factors=(*factors, Factor(group(*new)))),)))


def part_of(rng: np.random.Generator, form: Sum, view: Dataset, context: Context, noisy: bool) -> Subproblem:
    """Some terms of one of the form's sums, or some factors of one of its terms."""
    batch = Batch.of([form], context)
    values, derivatives = sensitivities(batch.programs, 0, view.columns, context.primitives)
    sites = batch.sites(0, form)
    cuts = [_cut(rng, sites) for _ in range(rng.choice(tuning.CUTS))]
    site, taken, kept, old = max(cuts, key=lambda cut: _strain(cut.old))
    others = tuple(term for index, term in enumerate(site.terms) if index not in taken)
    multiplier = values_of((Term(factors=kept),), view, context)
    present = values[[site.term_nodes[index] for index in taken]].sum(axis=0)

    correction = (view.target - values[0]) / derivatives[site.node]
    if site.path and not noisy:  # the derivative holds only nearby
        reach = np.abs(values[site.node]).mean()
        correction = correction.clip(-reach, reach)
    target = (present + correction) / multiplier
    weights = view.weights * context.loss.weights(view.target, values[0])
    root_weights = np.sqrt(weights) * np.abs(derivatives[site.node] * multiplier)

    def put(new: Sum) -> Sum:
        return with_sum(form, site.path, (*others, Term(factors=(*kept, Factor(group(*new))))))

    return _finite(np.array([target, present / multiplier if noisy else target, root_weights]), old, put)


def transformed(rng: np.random.Generator, part: Subproblem, context: Context) -> Subproblem:
    """The part under a transform that is drawn at random, and may be none."""
    sign = -1.0 if np.median(part.target) < 0 else 1.0
    values = sign * part.smooth
    options = covering(values, context.primitives, tuning.TRANSFORM_WEIGHTS, tuning.LEAST_COVERED)
    weights = np.array([*options.values()])
    if (
        not options
        or (transform := [*options][rng.choice(len(options), p=weights / weights.sum())]) is TRANSFORMS["y"]
    ):
        return part
    smooth = transform.apply(np.where(transform.covers(values), values, np.nan))
    slope = transform.derivative(values)
    least_slope = tuning.FLAT_SLOPE * np.quantile(np.abs(slope), tuning.FLAT_QUANTILE)
    root_weights = part.root_weights / np.maximum(np.abs(slope), least_slope)
    arrays = np.array([smooth + slope * (sign * part.target - values), smooth, root_weights])
    return _finite(arrays, part.old, lambda new: part.put((Term(sign, True, (transform.undo(new),)),)))


def _finite(arrays: Floats, old: Sum, put: Callable[[Sum], Sum]) -> Subproblem:
    """A row without a value has no weight."""
    target, smooth, root_weights = np.where(np.isfinite(arrays).all(axis=0), arrays, 0)
    return Subproblem(target, smooth, root_weights, old, put)


def _cut(rng: np.random.Generator, sites: list[Site]) -> _Cut:
    site = sites[int(len(sites) * rng.random() ** tuning.OUTER_BIAS)]
    terms, index = site.terms, int(rng.integers(len(site.terms)))
    if terms[index].factors and (len(terms) == 1 or rng.random() < 0.5):
        inside, kept = _split(rng, terms[index].factors)
        return _Cut(site, [index], kept, (Term(factors=inside),))
    if rng.random() < 0.5:
        own = columns_in((terms[index],))
        taken = [i for i, term in enumerate(terms) if columns_in((term,)) <= own]
    else:
        taken = sorted({index, *np.flatnonzero(rng.random(len(terms)) < rng.random()).tolist()})
    old = [terms[i] for i in taken]
    # What the terms share, they keep.
    kept = tuple(f for f in old[0].factors if len(old) > 1 and all(f in term.factors for term in old))
    return _Cut(
        site,
        taken,
        kept,
        tuple(t._replace(factors=tuple(f for f in t.factors if f not in kept)) for t in old),
    )


def _strain(part: Sum) -> float:
    """A long expression in few columns is likely to be an imitation of a short one."""
    return form_size(part) / math.pow(len(columns_in(part)) or 1, tuning.STRAIN_POWER)


def _split(
    rng: np.random.Generator, factors: tuple[Factor, ...]
) -> tuple[tuple[Factor, ...], tuple[Factor, ...]]:
    """The factors to replace and those to keep: by the columns they involve, or by how settled they look."""
    uses = [columns_in((Term(factors=(factor,)),)) for factor in factors]
    if rng.random() < tuning.BY_COLUMNS_CHANCE:
        focus = uses[int(np.argmax(rng.random(len(uses)) + [not isinstance(f.base, int) for f in factors]))]
        taken = [bool(used & focus) for used in uses]
    else:
        taken = [
            rng.random() < (tuning.CUT_FITTED_CHANCE if factor.free else tuning.CUT_EXACT_CHANCE)
            for factor in factors
        ]
    inside, kept = (
        tuple(f for f, flag in zip(factors, taken, strict=True) if flag == side) for side in (True, False)
    )
    return inside, kept
