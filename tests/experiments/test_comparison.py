import csv

import numpy as np
import pytest
from scipy import stats

from evoframe import Comparison, EvoframeError
from evoframe.experiments.design import Pairing
from evoframe.experiments.trial import Outcome, Run

NOISE = np.random.default_rng(0).normal(size=(3, 10))


def runs(problem, variant, values, maximise=False, fitness="f"):
    """None is a run that failed. The others start 10 worse than they end."""

    def outcome(value):
        curve = [[10, 0.1, value + (-10 if maximise else 10)], [100, 1.0, value]]
        return Outcome({"value": value}, fitness, maximise, None, curve)

    outcomes = [Outcome({"error": "=broken"}) if value is None else outcome(value) for value in values]
    return [Run(Pairing(variant, {}, problem, {}), seed, outcome) for seed, outcome in enumerate(outcomes)]


def comparison(*groups):
    return Comparison([run for group in groups for run in group], unfinished=0)


def test_it_prints_in_a_line():
    assert repr(comparison(runs("p", "a", NOISE[0]))).startswith("<Comparison of 10 runs: ")


def test_intervals_are_students():
    (row,) = comparison(runs("p", "a", [*NOISE[0], None])).summary()
    expected = stats.ttest_1samp(NOISE[0], 0).confidence_interval()
    assert (row["runs"], row["median"]) == (10, np.median(NOISE[0]))
    assert (row["low"], row["high"]) == pytest.approx(expected)


def test_tests_are_paired_by_seed_and_corrected():
    spread = 100 * NOISE[0]  # hides the difference from a test that does not pair
    a, b, c = spread, spread + 1 + 0.1 * NOISE[1], spread + 0.1 * NOISE[2]
    tests = comparison(runs("p", "a", a), runs("p", "b", b), runs("p", "c", c)).tests()
    assert [row["first"] + row["relation"] + row["second"] for row in tests] == ["a<b", "a~c", "b>c"]
    p_values = [stats.wilcoxon(*pair).pvalue for pair in ((a, b), (a, c), (b, c))]
    assert [row["p"] for row in tests] == pytest.approx(p_values)
    assert [row["corrected_p"] for row in tests] == pytest.approx(stats.false_discovery_control(p_values))


def test_ties_failures_and_infinities():
    first, second = [1.0, 2.0, None, np.inf, np.inf], [1.0 + 1e-13, 2.0, 3.0, np.inf, 5.0]
    both = comparison(runs("p", "a", first), runs("p", "b", second), runs("p", "c", [None]))
    (row,) = both.tests()
    assert (row["lower"], row["equal"], row["higher"], row["relation"]) == (0, 3, 1, "~")
    assert [row["runs"] for row in both.summary()] == [4, 5, 0]


def test_over_problems_only_who_is_ahead_counts():
    groups = []
    for i in range(8):
        ahead = 10.0**i * (1 if i % 2 else -1)
        groups += [runs(i, "a", [ahead] * 2, maximise=i % 2), runs(i, "b", [0.0] * 2, maximise=i % 2)]
    overall = comparison(*groups).tests()[-1]
    assert (overall["problem"], overall["relation"], overall["lower"]) == ("all problems", "<", 8)
    assert overall["p"] == pytest.approx(2 / 2**8)


def test_an_unknown_metric_is_named():
    with pytest.raises(EvoframeError, match="did you mean 'value'"):
        comparison(runs("p", "a", [1.0])).summary("valeu")


@pytest.mark.parametrize(("maximise", "shares"), [(False, [1, 0]), (True, [1 / 3, 1])])
def test_plots_show_medians_and_shares(maximise, shares):
    both = comparison(runs("p", "a", [1.0, 2.0, 3.0], maximise), runs("p", "b", [4.0, 5.0], maximise))
    (ax,) = both.plot_convergence("evaluations").axes
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([100, 2])
    (ax,) = both.plot_time_to_target().axes
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(shares)


def test_different_fitnesses_do_not_share_a_panel():
    both = comparison(runs("p", "a", [1.0]), runs("p", "b", [1.0], fitness="g"))
    assert [ax.get_ylabel() for ax in both.plot_convergence().axes] == ["best f", "best g"]


def test_saved_names_stay_text(tmp_path):
    comparison(runs("=1+1", r"_$\bad$", [-1.5, None])).save(tmp_path)
    done, failed = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (done["problem"], done["value"], failed["error"]) == ("'=1+1", "-1.5", "'=broken")
    assert len(list(tmp_path.glob("*.png"))) == 2
