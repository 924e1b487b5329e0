"""Classes, successes out of trials and counts, from the table to the exports."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import root
from scipy.special import expit
from sklearn.utils.estimator_checks import check_estimator

from evoframe import DataError, FormulaClassifier, FormulaRegressor, load_model, save_model
from evoframe.cli import main

QUICK = ["--seed", "0", "--set", "stop.generations=1"]
rng = np.random.default_rng(0)
X = rng.uniform(0, 4, (150, 2)).round(2)
DESIGN = np.c_[np.ones(len(X)), X[:, 0]]
CHANCES = expit(1.5 * X[:, 0] - 3)
YES = rng.random(len(X)) < CHANCES
TRIALS = rng.integers(5, 30, len(X))
SUCCESSES = rng.binomial(TRIALS, CHANCES)
COUNTS = rng.poisson(np.exp(0.8 * X[:, 0] - 1))
KINDS = np.where(X[:, 1] > 3, "tall", np.where(YES, "wide", "plain"))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evoframe(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def write(name="table.csv", **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return name


def fitted(*options, **columns):
    return json.loads(evoframe("fit", write(**columns), "--json", *QUICK, *options).stdout)


def quick(**options):
    return FormulaClassifier(random_state=0, overrides={"stop.generations": 1}, **options)


def exported(*options):
    exec(evoframe("export", "run", "--to", "python", *options).stdout, module := {})
    return module["predict"]


def glm(y, trials, mean, variance):
    """Constants and standard errors, from the score equations and Fisher's information."""
    constants = root(lambda b: DESIGN.T @ (y - trials * mean(DESIGN @ b)), [0, 0], tol=1e-12).x
    information = DESIGN.T * (trials * variance(mean(DESIGN @ constants))) @ DESIGN
    return constants, np.sqrt(np.linalg.inv(information).diagonal())


@pytest.mark.parametrize(
    ("options", "columns", "expected"),
    [
        (["a + b*x"], {"y": np.where(YES, "Yes", "no")}, glm(YES, 1, expit, lambda p: p * (1 - p))),
        (["a + b*x"], {"y": 1 * YES}, glm(YES, 1, expit, lambda p: p * (1 - p))),
        (
            ["a + b*x", "--trials", "n"],
            {"y": SUCCESSES, "n": TRIALS},
            glm(SUCCESSES, TRIALS, expit, lambda p: p * (1 - p)),
        ),
        (["exp(a + b*x)", "--loss", "poisson"], {"y": COUNTS}, glm(COUNTS, 1, np.exp, lambda mean: mean)),
    ],
    ids=["words", "0 and 1", "trials", "counts"],
)
def test_constants_and_errors_are_those_of_a_generalised_linear_model(options, columns, expected):
    constants = fitted("--formula", *options, x=X[:, 0], **columns)["constants"]
    found = [[constant[key] for constant in constants] for key in ("value", "standard_error")]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_search_finds_curved_log_odds_of_successes():
    successes = rng.binomial(10 * TRIALS, expit(X[:, 0] * X[:, 1] - 3))
    model = FormulaRegressor(loss="binomial", random_state=0, overrides={"stop.generations": 3})
    model.fit(X, successes / (10 * TRIALS), sample_weight=10 * TRIALS)
    truth = expit(X[:, 0] * X[:, 1] - 3)
    lower, upper = model.predict_interval(X, 0.999)
    assert "x0*x1" in str(model.formula_)
    assert np.abs(model.predict(X) - truth).max() < 0.01
    assert ((lower > 0) & (lower < truth) & (truth < upper) & (upper < 1)).all()


def test_counts_are_pointed_out_and_their_intervals_stop_at_zero():
    for factor in 1, 7:
        noise = fitted("--formula", "exp(a + b*x)", "--loss", "auto", x=X[:, 0], y=factor * COUNTS)["noise"]
        assert ("'poisson'" in noise) == (factor == 1)
    model = FormulaRegressor(formula="exp(a + b*x0)", loss="poisson", random_state=0).fit(X[:, :1], COUNTS)
    lower, upper = model.predict_interval(X[:, :1])
    assert lower.min() == 0
    assert np.mean((lower <= COUNTS) & (upper >= COUNTS)) > 0.93


def test_counts_that_scatter_widely_are_said_to():
    summary = fitted("--formula", "exp(a + b*x)", "--loss", "poisson", x=X[:, 0], y=4 * COUNTS)
    assert re.search(r"is (1.9|2|2.1) times that of chance", summary["noise"])


def test_three_classes_from_the_file_to_the_exports():
    evoframe("fit", write(u=X[:, 0], v=X[:, 1], kind=KINDS), "--target", "kind", "--out", "run", *QUICK)
    heading, *rows = (line.split(",") for line in evoframe("predict", "run", "table.csv").stdout.split())
    labels, chances = np.array(rows)[:, 0], np.array(rows)[:, 1:].astype(float)
    assert heading == ["kind", "P(plain)", "P(tall)", "P(wide)"]
    assert ((labels == "tall") == (KINDS == "tall")).mean() > 0.98
    assert (labels == KINDS).mean() > 0.8
    np.testing.assert_allclose(chances.sum(axis=1), 1, rtol=1e-14)
    for label, column in zip(["plain", "tall", "wide"], chances.T, strict=True):
        np.testing.assert_allclose(exported("--class", label)(X), column, rtol=1e-12)
    assert "P(kind = tall)" in Path("run/target-1/report.html").read_text()

    assert evoframe("resume", "run").exit_code == 0
    np.testing.assert_allclose(load_model("run").probabilities(X), chances)


def test_what_a_target_is_taken_for():
    def loss(*options, **columns):
        return fitted("--formula", "a*p*q + b", *options, **columns)["loss_name"]

    p, q = X.T
    assert loss("--loss", "squared", p=p, q=q, y=1 * YES) == "squared"
    assert loss(p=p, q=q, y=1 + YES) == "squared"
    assert loss("--classes", p=p, q=q, y=1 + YES) == "binomial"
    assert loss(p=1 * (p > 2), q=1 * (q > 2), z=p, y=1 * ((p > 2) & (q > 2))) == "squared"
    assert fitted("--formula", "a*p", p=p, q=q, kind=KINDS)["target"] == "q"


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        (["--trials", "n"], {"y": TRIALS + 1, "n": TRIALS}, "row 2: .* no more successes than trials"),
        (["--loss", "binomial"], {"y": TRIALS}, "--trials"),
        (["--loss", "huber"], {"y": KINDS}, "has classes"),
        (["--classes"], {"y": X[:, 1]}, "the limit is 30 classes"),
        (["--target", "y"], {"y": ["no"] * len(X)}, "one class only, 'no'"),
    ],
)
def test_refusals_name_the_cause(options, columns, message):
    with pytest.raises(Exception, match=message):
        main(["fit", write(x=X[:, 0], **columns), *options], standalone_mode=False)


def test_the_classifier_gives_the_true_chances_and_saves_them():
    model = quick().fit(X, np.where(YES, "sick", "well"), validation=(X[:9], ["sick"] * 9))
    chances = model.predict_proba(X)
    assert np.abs(chances[:, 0] - CHANCES).max() < 0.15
    assert model.formula_.loss == pytest.approx(-np.log(np.where(YES, *chances.T)).mean())
    assert model.formula_.validation == pytest.approx(-np.log(chances[:9, 0]).mean())
    loaded = load_model(save_model(model.model_, "saved"))
    assert (loaded.predict(X) == model.predict(X)).all()
    assert (loaded.probabilities(X) == chances).all()
    with pytest.raises(DataError, match="class 'dead'"):
        quick().fit(X, KINDS, validation=(X[:1], ["dead"]))


def test_classes_that_lie_apart_get_finite_odds():
    x = np.r_[1:11, 21:31][:, None]
    model = quick().fit(x, x[:, 0] > 15)
    assert 1e-6 < model.predict_proba([[10]])[0, 1] < 0.2
    assert "do not say how steep" in model.model_.models[0].notes[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:.*(the mean|fewer rows)")
def test_the_classifier_passes_scikit_learns_checks():
    brief = {"stop.generations": 0, "population.size": 10}  # ridge regression does the rest
    results = check_estimator(quick(recipe="ifda-1").set_params(overrides=brief), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
