import numpy as np

from evoframe import Dataset, run
from evoframe.formula import STANDARD, Programs, parse
from evoframe.formula.search import recall
from evoframe.formula.search.recall import Recall


def test_only_new_programs_are_measured():
    texts = ["2*x + 3", "3*x + 2", "-2*x + -3", "x*2 + 3", "2*x - 3", "2.0000000000000004*x + 3"]
    programs = Programs.from_trees([parse(text, ["x"]) for text in texts], STANDARD)
    measured = []

    def measure(new):
        measured.extend(new.tree(row, STANDARD) for row in range(len(new)))
        return np.arange(len(measured) - len(new), len(measured), dtype=float)

    memo = Recall(rows=1000)
    assert memo.losses(programs[:1], measure).tolist() == [0]
    assert memo.losses(programs, measure).tolist() == [0, 1, 2, 3, 4, 5]
    assert memo.losses(programs[::-1], measure).tolist() == [5, 4, 3, 2, 1, 0]
    assert len(measured) == 6


def test_a_run_is_the_same_without_it_and_with_a_crowded_table(monkeypatch):
    x = np.linspace(0.5, 3, 300)
    data, logbooks = Dataset.of(x, np.sin(3 * x)), []
    for slots in 0, 16, recall.SLOTS:
        monkeypatch.setattr(recall, "SLOTS", slots)
        logbooks.append(run("gep", data, overrides={"stop.generations": 30}, seed=0).logbook)
    assert logbooks[0] == logbooks[1] == logbooks[2]
