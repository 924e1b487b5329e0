"""`FormulaClassifier` against logistic regression, by five-fold log loss.

python tests/benchmarks/outcomes.py FOLDER [--seed 0] [--show]

Each CSV file in FOLDER has its class in the last column. Logistic regression is scikit-learn's, with its
default penalty on standardised inputs.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evoframe import FormulaClassifier


def compare(X, y, seed, show):
    """Both log losses, the largest formula, and the CPU seconds of a fit."""
    ours, theirs = np.zeros((2, len(y), len(set(y))))
    largest, start = 0, time.process_time()
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        model = FormulaClassifier(random_state=seed).fit(X[train], y[train])
        rival = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[train], y[train])
        ours[test], theirs[test] = model.predict_proba(X[test]), rival.predict_proba(X[test])
        largest = max(largest, *(step.formula.size for step in model.model_.models))
        if show:
            print(model.model_)
    return log_loss(y, ours), log_loss(y, theirs), largest, (time.process_time() - start) / 5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true")
    options, results = parser.parse_args(), []
    warnings.filterwarnings("ignore", "Nothing beats the mean|The formula does not beat")
    for path in sorted(options.folder.glob("*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        results.append(compare(table[:, :-1].to_numpy(), table[:, -1].to_numpy(), options.seed, options.show))
        print("{:12} formula {:.3f}, logistic {:.3f}, size {}, {:.1f} s".format(path.stem, *results[-1]))
    print("{:12} formula {:.3f}, logistic {:.3f}".format("mean", *np.mean(results, axis=0)))
