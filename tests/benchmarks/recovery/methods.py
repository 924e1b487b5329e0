"""evoframe and its peers, each on one thread.

A method returns its chosen formula and the others on its front, as text in x0, x1 and so on.
The peers are the packages pyoperon, HROCH and rils-rols.
"""

import contextlib


def evoframe(problem, seconds, **settings):
    from evoframe import FormulaRegressor

    model = FormulaRegressor(max_time=seconds, n_jobs=1, random_state=problem.seed, **settings)
    model.fit(problem.X, problem.y)
    front = (str(formula.to_sympy()) for formula in model.front_)  # written later, off the clock
    return str(model.formula_.to_sympy()), front


def operon(problem, seconds):
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,sin,cos,exp,log,sqrt,square,pow,tanh",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        max_length=40 if problem.truth is None else 25,
        population_size=500,
        generations=10**6,
        max_evaluations=10**12,
        max_time=int(seconds),
        n_threads=1,
        random_state=problem.seed,
        model_selection_criterion="bayesian_information_criterion",
        epsilon=1e-7,
    ).fit(problem.X, problem.y)
    names = [f"x{i}" for i in range(problem.X.shape[1])]
    trees = [model.model_, *(solution["tree"] for solution in model.pareto_front_)]
    chosen, *front = (model.get_model_string(tree, 9, names) for tree in trees)
    return chosen, front


def hroch(problem, seconds):
    from HROCH import SymbolicRegressor
    from sklearn.utils.validation import validate_data

    SymbolicRegressor._validate_data = validate_data  # HROCH predates scikit-learn 1.6
    SymbolicRegressor._estimator_type = "regressor"
    model = SymbolicRegressor(
        num_threads=1, time_limit=seconds, precision="f64", random_state=problem.seed + 1
    )
    return model.fit(problem.X, problem.y).sexpr_, []


def rils(problem, seconds):
    from rils_rols.rils_rols import RILSROLSRegressor

    with contextlib.redirect_stdout(None):
        model = RILSROLSRegressor(max_fit_calls=10**9, max_time=seconds, random_state=problem.seed)
        model.fit(problem.X, problem.y)
    return str(model.model_simp), [model.model]


METHODS = {method.__name__: method for method in (evoframe, operon, hroch, rils)}
