"""Give it a table of measurements, get back the formula behind it."""

lazy from evoframe.arrays import Array, Floats, Indices, Mask, Memory
lazy from evoframe.classes import as_classes
lazy from evoframe.compiling import inner, kernel
lazy from evoframe.dataset import Dataset
lazy from evoframe.encodings import Elapsed, Encodings, Labels, encodings_from_json, encodings_to_json
lazy from evoframe.engine.asking import AskTell
lazy from evoframe.engine.bridge.lifting import wheel_shares
lazy from evoframe.engine.checkpoints.folder import RunFolder
lazy from evoframe.engine.clock import Clock
lazy from evoframe.engine.population import Population, ranking
lazy from evoframe.engine.result import Progress, Result
lazy from evoframe.engine.run import resume, run
lazy from evoframe.engine.scores import INFEASIBLE
lazy from evoframe.engine.seeding import seeded_globals
lazy from evoframe.engine.toolbox import build_toolbox
lazy from evoframe.errors import (
    DataError,
    EvoframeError,
    FormulaError,
    InfeasibleWarning,
    PluginError,
    RecipeError,
)
lazy from evoframe.estimators.base import RecipeEstimator
lazy from evoframe.estimators.classifier import FormulaClassifier
lazy from evoframe.estimators.formula import FormulaRegressor, NewGroupWarning
lazy from evoframe.estimators.rates import ODERegressor
lazy from evoframe.estimators.transformer import FormulaTransformer
lazy from evoframe.experiments.comparison import Comparison
lazy from evoframe.experiments.design import Case
lazy from evoframe.experiments.runner import compare
lazy from evoframe.formula.results.formula import Formula
lazy from evoframe.formula.runs import run_each
lazy from evoframe.hooks import hookimpl, recipes_in
lazy from evoframe.parts.chart import Axis, Chart, Series
lazy from evoframe.parts.evaluation import Evaluation
lazy from evoframe.parts.operator import Fitness, Operator, fitness, operator
lazy from evoframe.parts.parameters import Count, Positive, Probability
lazy from evoframe.parts.problem import Model, Problem
lazy from evoframe.parts.representation import ObjectRepresentation, Representation, to_genomes
lazy from evoframe.recipe.resolve import Recipe, load_recipe
lazy from evoframe.saving import load_model, save_model
lazy from evoframe.tables import Reading, read_table

__all__ = [
    "INFEASIBLE",
    "Array",
    "AskTell",
    "Axis",
    "Case",
    "Chart",
    "Clock",
    "Comparison",
    "Count",
    "DataError",
    "Dataset",
    "Elapsed",
    "Encodings",
    "Evaluation",
    "EvoframeError",
    "Fitness",
    "Floats",
    "Formula",
    "FormulaClassifier",
    "FormulaError",
    "FormulaRegressor",
    "FormulaTransformer",
    "Indices",
    "InfeasibleWarning",
    "Labels",
    "Mask",
    "Memory",
    "Model",
    "NewGroupWarning",
    "ODERegressor",
    "ObjectRepresentation",
    "Operator",
    "PluginError",
    "Population",
    "Positive",
    "Probability",
    "Problem",
    "Progress",
    "Reading",
    "Recipe",
    "RecipeError",
    "RecipeEstimator",
    "Representation",
    "Result",
    "RunFolder",
    "Series",
    "as_classes",
    "build_toolbox",
    "compare",
    "encodings_from_json",
    "encodings_to_json",
    "fitness",
    "hookimpl",
    "inner",
    "kernel",
    "load_model",
    "load_recipe",
    "operator",
    "ranking",
    "read_table",
    "recipes_in",
    "resume",
    "run",
    "run_each",
    "save_model",
    "seeded_globals",
    "to_genomes",
    "wheel_shares",
]
