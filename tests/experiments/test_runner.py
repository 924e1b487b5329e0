import os
import signal

import numpy as np
import pytest

from evoframe import Case, DataError, Dataset, EvoframeError, compare, run
from evoframe.engine.parallel import processes
from long_runs import SPHERE, noisy_table, sphere

QUICK = {"stop.generations": 3, "population.size": 20}


def total(genome):
    return sum(abs(genome))


def values(comparison):
    return [row.get("value") for row in comparison.rows]


def test_every_combination_runs_as_it_would_alone():
    grid = {"population.size": [10, 30]}
    recipes = {"mating": SPHERE, "single": SPHERE | {"operators": {"mate": False}}}
    problems = {"sphere": sphere, "total": Case(fitness=total, overrides={"representation.size": 3})}
    rows = compare(recipes, problems, seeds=[4, 7], grid=grid, overrides=QUICK).rows
    assert len({(row["problem"], row["variant"], row["seed"]) for row in rows}) == len(rows) == 16
    last = {**QUICK, "population.size": 30, "representation.size": 3}
    alone = run(recipes["single"], fitness=total, overrides=last, seed=7)
    expected = {"problem": "total", "variant": "single population.size=30", "population.size": 30, "seed": 7}
    assert rows[-1].items() >= (expected | {"value": alone.value, "evaluations": alone.evaluations}).items()


def test_a_table_is_measured_on_its_own_rows_and_on_held_out_ones():
    case, fitted = Case(noisy_table(40), test=0.25), {}

    def keep(result, problem):
        fitted[result.recipe.representation.part.name] = result.model
        return {"members": len(result.model.front)}

    rows = compare(["ifda-1", "gep"], [case], seeds=[3], overrides=QUICK, measure=keep).rows
    data, test = case.split(3)
    assert (data.rows, test.rows, len({*data.target, *test.target})) == (30, 10, 40)
    assert set(test.target) != set(case.split(4)[1].target)
    for row, model in zip(rows, fitted.values(), strict=True):
        errors = model.predict(test.columns.T) - test.target
        assert row["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert row["r2"] == pytest.approx(model.formula.r2)
        assert (row["size"], row["members"]) == (model.formula.size, len(model.front))


@pytest.mark.parametrize(("maximise", "target"), [(False, 10), (True, 100)])
def test_effort_to_target(maximise, target):
    overrides = {"fitness.maximise": maximise}
    cases = {"near": Case(target=target), "far": Case(target=1e9 if maximise else -1)}
    near, far = compare([SPHERE], cases, seeds=1, overrides=overrides).rows
    stopped = run(SPHERE, overrides=overrides | {"stop.target": target}, seed=0)
    assert (near["reached"], near["evaluations_to_target"]) == (True, stopped.evaluations)
    assert (far["reached"], far["seconds_to_target"]) == (False, None)


def test_stopped_and_started_again_it_skips_finished_runs(tmp_path):
    done, calls = [], iter(range(10**6))

    def interrupted(genome):
        if next(calls) == 200:
            signal.raise_signal(signal.SIGINT)
        return total(genome)

    def attempt(**changes):
        done.clear()
        settings = {"seeds": 4, "overrides": QUICK, "out": tmp_path} | changes
        return compare([SPHERE], [interrupted], callback=lambda run, left: done.append(run.seed), **settings)

    assert (attempt().unfinished, done) == (2, [0, 1])
    whole = attempt()
    assert (whole.unfinished, done) == (0, [2, 3])
    assert values(whole) == values(attempt(out=None))
    assert (attempt().rows, done) == (whole.rows, [])
    next(tmp_path.glob("runs/*-1.json")).write_text("{")
    attempt(seeds=5)
    assert done == [1, 4]
    attempt(overrides=QUICK | {"population.size": 21})
    assert done == [0, 1, 2, 3]


def test_other_data_or_an_edited_function_is_another_run(tmp_path):
    for rows in (20, 21):
        compare(["gep"], {"same": noisy_table(rows)}, seeds=1, overrides=QUICK, out=tmp_path)
    low = compare([SPHERE], {"same": lambda genome: 1}, seeds=1, out=tmp_path)
    high = compare([SPHERE], {"same": lambda genome: 2}, seeds=1, out=tmp_path)
    assert (values(low), values(high), len(list(tmp_path.glob("runs/*")))) == ([1], [2], 4)


def test_a_failed_run_is_recorded_and_tried_again_next_time(tmp_path):
    divisor = 0
    problems = {"fragile": lambda genome: 1 / divisor, "sphere": sphere}
    failed, finished = compare([SPHERE], problems, seeds=1, out=tmp_path).rows
    assert failed["error"] == "ZeroDivisionError: division by zero"
    assert finished["value"] == run(SPHERE, seed=0).value
    divisor = 2
    assert values(compare([SPHERE], problems, seeds=1, out=tmp_path)) == [0.5, finished["value"]]


def test_workers_give_the_same_values_and_a_crash_costs_one_run(monkeypatch):
    monkeypatch.setattr(processes, "ATTEMPTS", 1)
    problems = {"crash": lambda genome: os._exit(1), "a": sphere, "b": lambda genome: sum(abs(genome))}
    crashed, *others = compare([SPHERE], problems, seeds=1, n_jobs=2).rows
    assert "worker process died" in crashed["error"]
    assert [row["value"] for row in others] == values(compare([SPHERE], [sphere, total], seeds=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": {"population.sise": [1]}}, "did you mean 'size'"),
        ({"grid": {"population.size": 10}}, "needs a list"),
        ({"grid": {"population.size": [10, 10]}}, "needs a list"),
        ({"recipes": ["reals", "reals"]}, "more than one recipe is called 'reals'"),
        ({"recipes": []}, "at least one recipe"),
        ({"problems": [np.ones(3)]}, "a problem is a Case"),
        ({"overrides": {"stop.generations": None}}, "on sphere: stop: set generations"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, 1]}, "seeds must be"),
    ],
)
def test_mistakes_are_refused_before_any_run(change, message):
    with pytest.raises(EvoframeError, match=message):
        compare(**{"recipes": [SPHERE], "problems": [sphere], "callback": pytest.fail} | change)


def test_held_out_rows_must_fit_the_table():
    with pytest.raises(DataError, match="leaves one side empty"):
        Case(noisy_table(), test=0.001)
    with pytest.raises(DataError, match="have columns"):
        Case(noisy_table(), test=Dataset.of([[1, 2]], [3], names=["x1", "x0"]))
