"""Deep formulas, searched for plainly and with their outer form given.

python tests/benchmarks/templates.py [--seconds 5] [--plain] [--noise 0] [--only 3,7] [--seed 0]

The limit is in CPU seconds. Inputs lie between 0.5 and 3. Without noise, a formula counts as found if it
agrees with the law to 1e-8 on new rows from a wider range; with noise, to within half of that noise.
"""

import argparse
import time

import numpy as np

from evoframe import Dataset, Formula, run

NAMES, ROWS = ("u", "v", "w", "x", "y"), 300
# The outer form, and the law.
LAWS = [
    ("a*?f(u)/(K + ?f(u)) + ?g(v, w)", "4.2*u^2*exp(0.4*u)/(2.7 + u^2*exp(0.4*u)) + v*sin(1.7*w)"),
    ("sin(?f(u, v)) + ?g(w, x)", "sin(1.3*u*v/(1 + v) + 0.4*u^2) + log(1 + w*x^2)"),
    ("?f(u, v)/(exp(?g(w, x)) - 1)", "(u^2 + 2.2*v)/(exp(0.7*w/(x + 0.5*w)) - 1)"),
    ("?f(u, v)*exp(-?g(w, x, y))", "(1 + u*sin(v))*exp(-0.6*w*sqrt(x^2 + y^2)/(1 + w))"),
    ("sqrt(?f(u, v) + ?g(w, x))", "sqrt(3*u/(1 + u*v^2) + w*exp(-0.8*w*x) + 0.5*x)"),
    ("log(?f(u, v) + ?g(w, x))", "log(u^2*cos(0.4*v) + 2.5*w/(0.7 + x*w))"),
    ("?f(u, v)/(1 + ?g(w, x)^2)", "(u*log(v) + 1.6*v)/(1 + (w*sin(x) + 0.3*x)^2)"),
    ("tanh(?f(u, v))*?g(w, x)", "tanh(0.5*u - 0.3*v^2/u)*(w + 1.4*exp(-w*x))"),
    ("?f(u)*cos(?g(v, w)) + ?h(x)", "u/(0.8 + u^2)*cos(v*w/(1 + 0.5*v)) + 0.2*x*log(x)"),
    ("a/(1 + exp(?f(u, v) - ?g(w, x)))", "5.5/(1 + exp(u*exp(-0.5*v) - sqrt(w + x^2) + 1))"),
    ("(?f(u) - ?f(v))/?g(w, x)", "(u*exp(-0.9*u^2) - v*exp(-0.9*v^2))/(w + 0.6*x^2*w + x)"),
    ("?f(u, v)^?g(w, x)", "(1 + u/(0.5 + v^2))^(0.8*w/(w + x))"),
    ("atan(?f(u, v, w)) + ?g(x)", "atan((u - 0.7*v)/(w + u*v)) + 0.3*sin(2.1*x)"),
    ("exp(-?f(u, v))*sin(?g(w, x))", "exp(-0.4*u^2/(1 + v))*sin(w*sqrt(1 + 0.3*x^2))"),
    ("1/(1/?f(u, v) + 1/?g(w, x))", "1/(1/(2*u + v*u^2) + 1/(3*w*exp(-0.6/x) + 1))"),
    ("?f(u, v)/sqrt(1 + ?g(w, x, y))", "(u + cos(1.5*v))/sqrt(1 + 2.3*(w - x)^2/y)"),
    ("?f(u)*?g(v, w) + ?h(x, y)", "sin(1.9*u)*v/(1.2 + v*w) + log(x + 0.6*y^2)"),
    ("log(1 + exp(?f(u, v, w)))*?g(x, y)", "log(1 + exp(u*v - 1.8*w))*x/(x + 0.4*y)"),
    ("sqrt(?f(u, v)^2 + ?g(w, x)^2)", "sqrt((u + 1.5*exp(-u*v))^2 + (1.2*w*x/(1 + x))^2)"),
    ("?f(u, v) + a*exp(-?g(w, x)^2)", "0.5*u*sqrt(1 + u*v) + 3.1*exp(-(w - 0.9*sqrt(x) - 0.4)^2)"),
]


def attempt(template, law, options):
    rng, truth = np.random.default_rng(options.seed), Formula.parse(law, NAMES)
    used = [NAMES.index(name) for name in truth.needed_names]
    X, wider = rng.uniform(0.5, 3, (ROWS, len(NAMES))), rng.uniform(0.45, 3.2, (ROWS, len(NAMES)))
    y = truth.predict(X)
    data = Dataset.of(
        X[:, used], y + options.noise * y.std() * rng.normal(size=ROWS), names=truth.needed_names
    )
    recipe, problem = ("default", {}) if options.plain else ("template", {"formula": template})
    overrides, start = (
        {"problem": problem, "stop": {"generations": 10**6, "stagnation": 10**6}},
        time.process_time(),
    )

    def is_late(_):
        return time.process_time() - start > options.seconds

    formula = run(recipe, data, overrides=overrides, seed=options.seed, callback=is_late).model.formula
    error = np.sqrt(np.mean((formula.predict(wider[:, used]) - truth.predict(wider)) ** 2)) / y.std()
    return error < max(1e-8, options.noise / 2), error, time.process_time() - start, formula


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--noise", type=float, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--only", type=lambda text: [*map(int, text.split(","))], default=range(len(LAWS)))
    options, found = parser.parse_args(), 0
    for number in options.only:
        is_found, error, seconds, formula = attempt(*LAWS[number], options)
        found += is_found
        print(
            f"{number:2} {'found ' if is_found else 'missed'} {error:.0e} {seconds:4.1f} s  {formula}",
            flush=True,
        )
    print(f"{found} of {len(options.only)}")
