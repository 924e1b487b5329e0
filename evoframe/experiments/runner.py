"""Gets an experiment's runs done, skipping those that are finished."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from evoframe.engine.checkpoints.replacing import locked
from evoframe.engine.parallel.pool import WorkerPool, Workers
from evoframe.engine.parallel.worker import UnfitWorkerError
from evoframe.engine.toolbox import count_jobs
from evoframe.errors import EvoframeError
from evoframe.experiments.comparison import Comparison
from evoframe.experiments.design import Case, ProblemSource, cases_of, pairings_of
from evoframe.experiments.journal import Journal
from evoframe.experiments.trial import Measure, Outcome, Run, Trials
from evoframe.recipe.layers import RecipeSource


def compare(
    recipes: Iterable[RecipeSource] | Mapping[str, RecipeSource],
    problems: Iterable[ProblemSource] | Mapping[str, ProblemSource] | None = None,
    *,
    seeds: int | Iterable[int] = 10,
    grid: Mapping[str, Iterable[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    max_time: float | None = None,
    measure: Measure | None = None,
    n_jobs: int | None = None,
    executor: Workers | None = None,
    out: str | os.PathLike[str] | None = None,
    callback: Callable[[Run, int], object] | None = None,
) -> Comparison:
    """Run each recipe, at each point of the grid, on each problem, with each seed.

    `recipes` and `problems` are lists, or mappings from names. `grid` maps dotted keys to lists of values.
    A recipe may be DEAP's `Toolbox`. Without `problems`, each has its own fitness.
    `measure(result, problem_name)` gives further columns. `callback(run, runs_left)` sees each new run.
    With `out`, runs are kept as they end and are not done twice. Ctrl-C returns those that are finished.
    """
    cases, seeds = {"own fitness": Case()} if problems is None else cases_of(problems), _seeds(seeds)
    pairings, loaded = zip(*pairings_of(recipes, grid or {}, cases, overrides or {}, max_time), strict=True)
    # Seed by seed, so that an unfinished comparison is a fair one.
    planned = [(place, seed) for seed in seeds for place in range(len(pairings))]
    outcomes: dict[tuple[int, int], Outcome] = {}
    journal = None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if out is not None:
            stack.enter_context(locked(Path(out)))
            journal = Journal(Path(out), measure)
            keys = [
                journal.key(r, p.problem, cases[p.problem]) for p, r in zip(pairings, loaded, strict=True)
            ]
            outcomes = {task: found for task in planned if (found := journal.find(keys[task[0]], task[1]))}
        waiting = deque(task for task in planned if task not in outcomes)
        stack.enter_context(threadpool_limits(1))  # as on the workers
        n_jobs = max(1, min(count_jobs(n_jobs), len(waiting)))
        pool = stack.enter_context(WorkerPool(Trials(pairings, cases, measure).setup, executor, n_jobs))
        for (place, seed), future in pool.work(waiting):
            outcome = outcomes[place, seed] = _outcome(future)
            if journal:
                journal.add(keys[place], seed, outcome)
            if callback:
                callback(Run(pairings[place], seed, outcome), len(planned) - len(outcomes))
    runs = [Run(pairings[place], seed, outcomes[place, seed]) for place, seed in sorted(outcomes)]
    return Comparison(runs, len(planned) - len(runs))


def _outcome(future: Future[Outcome]) -> Outcome:
    """A worker that lacks a plugin would fail every run, so that ends the experiment."""
    error = future.exception()
    if error is None or isinstance(error, UnfitWorkerError):
        return future.result()
    return Outcome({"error": f"{type(error).__name__}: {error}"})


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    chosen = [int(seed) for seed in (seeds if isinstance(seeds, Iterable) else range(seeds))]
    if not chosen or min(chosen) < 0 or len(set(chosen)) < len(chosen):
        raise EvoframeError("seeds must be a positive count, or a list of different seeds from 0 up")
    return chosen
