"""The parts that every formula recipe may use. They load through an entry point, like any plugin's."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.primitives import BUILT_INS, Primitive
from evoframe.formula.programs import Programs
from evoframe.hooks import hookimpl
from evoframe.parts.operator import Fitness, Operator, fitness, operator
from evoframe.parts.problem import Model
lazy from evoframe.engine.clock import Clock
lazy from evoframe.formula.evaluator.evaluation import batches
lazy from evoframe.formula.evaluator.fitting import fit_constants, scale_linearly
lazy from evoframe.formula.evidence.noise import Noise
lazy from evoframe.formula.knowledge.curves import Curve, curves_in
lazy from evoframe.formula.problem import FormulaProblem
lazy from evoframe.formula.results.classes import ClassModel
lazy from evoframe.formula.results.log_odds import LogOddsModel
lazy from evoframe.formula.results.model import FormulaModel
lazy from evoframe.formula.results.targets import FormulaModels
lazy from evoframe.formula.search.intercepts import with_intercept
lazy from evoframe.parts.parameters import Count


@fitness(suits="formula")
def total_loss(programs: Programs, *, problem: FormulaProblem) -> Floats:
    """The loss summed over the rows: by default, the sum of squared errors."""
    return problem.recall.losses(programs, problem.losses) * problem.data.rows


@fitness(suits="formula")
def description_length(programs: Programs, *, problem: FormulaProblem) -> Floats:
    """The negative log evidence: the nats that it takes to write down the formula and its errors."""
    return problem.scores(programs)


@operator("tune", suits="formula")
def linear_scaling(
    rng: np.random.Generator, programs: Programs, *, problem: FormulaProblem, clock: Clock
) -> Programs:
    """Score each formula f as a*f + b, with a and b from least squares."""

    def scaled(some: Programs) -> Programs:
        return scale_linearly(some, problem.data, problem.primitives, n_jobs=problem.n_jobs)

    return _while_time_lasts(scaled, programs, problem, clock)


@operator("tune", suits="formula")
def levenberg_marquardt(
    rng: np.random.Generator,
    programs: Programs,
    *,
    problem: FormulaProblem,
    clock: Clock,
    iterations: Count = 20,
) -> Programs:
    """Score each formula with its constants fitted to the data, using exact derivatives."""

    def fitted(some: Programs) -> Programs:
        data, primitives = problem.data, problem.primitives
        return fit_constants(
            some, data, primitives, problem.objective.loss, iterations, n_jobs=problem.n_jobs
        )[0]

    return _while_time_lasts(fitted, programs, problem, clock)


@operator("tune", suits="formula")
def reweight(
    rng: np.random.Generator, programs: Programs, *, problem: FormulaProblem, iterations: Count = 8
) -> Programs:
    """Give log-odds an intercept, and finish their fit, of which least squares is only the first step."""
    objective = problem.objective
    if not objective.loss.has_link:
        return programs
    if "add" in problem.primitives:
        trees = programs.trees(problem.primitives)
        programs = objective.programs(map(with_intercept, trees))
    return objective.fitted(programs, Noise.throughout(problem.data, objective.loss), iterations)


def _while_time_lasts(
    tuned: Callable[[Programs], Programs], programs: Programs, problem: FormulaProblem, clock: Clock
) -> Programs:
    """Tune a batch at a time. Those that the clock leaves no time for stay as they are."""
    parts = (programs[batch] for batch in batches(len(programs), problem.data.rows, problem.n_jobs))
    return Programs.concatenate(
        [part if i and clock.expired else tuned(part) for i, part in enumerate(parts)]
    )


@operator("tune", suits="formula")
def carry_units(rng: np.random.Generator, programs: Programs, *, problem: FormulaProblem) -> Programs:
    """Score a formula that breaks the rule of units with fitted constants that mend it: x + t as x + c*t."""
    rule, primitives = problem.knowledge.constraints.units, problem.primitives
    if rule is None or not len(broken := (~rule.permits(programs)).nonzero()[0]):
        return programs
    mended = problem.programs([rule.mended(programs.tree(row, primitives)) for row in broken.tolist()])
    mended, _ = fit_constants(
        mended, problem.data, primitives, problem.objective.loss, iterations=10, tolerance=1e-6
    )
    rows = np.arange(len(programs))
    rows[broken] = len(programs) + np.arange(len(broken))
    return Programs.concatenate([programs, mended])[rows]


@hookimpl
def evoframe_fitnesses() -> list[Fitness]:
    return [total_loss, description_length]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [linear_scaling, levenberg_marquardt, reweight, carry_units]


@hookimpl
def evoframe_primitives() -> tuple[Primitive, ...]:
    return BUILT_INS


@hookimpl
def evoframe_curves() -> list[Curve]:
    return curves_in(Path(__file__).with_name("knowledge") / "curves.toml")


@hookimpl
def evoframe_models() -> list[type[Model]]:
    return [FormulaModel, FormulaModels, LogOddsModel, ClassModel]
