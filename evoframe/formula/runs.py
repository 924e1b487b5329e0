"""Fits a table as the command line and the estimator do: a run for each target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evoframe.classes import with_classes_of
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.folder import VALIDATION, RunFolder
from evoframe.engine.clock import LEAST_SECONDS, Clock
from evoframe.engine.result import Result
from evoframe.engine.run import Callback, resume, run
from evoframe.engine.toolbox import build_toolbox
from evoframe.errors import DataError, RecipeError
from evoframe.formula.loss import as_loss
from evoframe.formula.problem import FormulaProblem
from evoframe.formula.results.classes import ClassModel
from evoframe.formula.results.log_odds import LogOddsModel
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.targets import FormulaModels
from evoframe.parts.problem import Model
from evoframe.recipe.layers import RecipeSource
from evoframe.recipe.resolve import Recipe, load_recipe
from evoframe.tables.names import bare_name


def fits_formulas(recipe: Recipe) -> bool:
    return issubclass(recipe.problem.part, FormulaProblem)


def runs_data(recipe: Recipe, data: Dataset) -> list[Dataset]:
    """A formula has one target; other models take them all at once."""
    return data.by_target() if fits_formulas(recipe) else [data]


def run_each(
    recipe: RecipeSource | Recipe,
    data: Dataset,
    *,
    earlier: Model | None = None,
    validation: Dataset | None = None,
    callback: Callback | None = None,
    folders: Sequence[RunFolder] = (),
    **options: Any,
) -> list[Result]:
    """Run a formula recipe once for each target. The runs share its time limit; `options` go to `run`.

    `earlier` is a model to start from, and `validation` a table on which to score the formulas.
    """
    recipe = load_recipe(recipe, options.pop("overrides", None), options.pop("max_time", None))
    datasets, results, clock = runs_data(recipe, data), list[Result](), Clock()
    if (earlier or validation) and not fits_formulas(recipe):
        raise RecipeError(f"a warm start and a validation table are for formulas, not recipe {recipe.name!r}")
    if validation and data.classes:
        validation = with_classes_of(validation, data.classes)
    checks = [] if validation is None else validation.by_target()
    if checks and (len(checks) != len(datasets) or checks[0].names != data.names):
        raise DataError("the validation table needs the same columns and targets as the table to fit")
    for folder, check in zip(folders, checks, strict=False):
        folder.validation = check
    for folder, dataset in zip(folders[1:], datasets[1:], strict=False):
        own = _own_recipe(
            recipe, dataset, data, earlier, recipe.stop.time and recipe.stop.time / len(datasets)
        )
        folder.reserve(build_toolbox(own, dataset, seed=options.get("seed")).search)
    for index, dataset in enumerate(datasets):
        seconds = recipe.stop.time and (recipe.stop.time - clock.elapsed) / (len(datasets) - index)
        own, out = _own_recipe(recipe, dataset, data, earlier, seconds), folders[index] if folders else None
        result = run(own, dataset, callback=_unless_interrupted(callback, results), out=out, **options)
        results.append(_validated(result, checks[index] if checks else None))
    return results


def resume_each(
    folders: Sequence[RunFolder], *, max_time: float | None, callback: Callback | None, **options: Any
) -> list[Result]:
    """Continue what `run_each` began. `options` go to `resume`."""
    results, seconds = list[Result](), max_time and max_time / len(folders)
    for folder in folders:
        result = resume(
            folder.path, max_time=seconds, callback=_unless_interrupted(callback, results), **options
        )
        with folder.reopened():
            results.append(_validated(result, folder.data(VALIDATION)))
    return results


def joined(results: Sequence[Result]) -> FormulaModel | FormulaModels | ClassModel:
    """One model for the results of `run_each`."""
    models = [result.model for result in results if isinstance(result.model, FormulaModel)]
    if steps := [model for model in models if isinstance(model, LogOddsModel) and model.classes]:
        return ClassModel(steps)
    return models[0] if len(models) == 1 else FormulaModels(models)


def _unless_interrupted(callback: Callback | None, results: Sequence[Result]) -> Callback | None:
    """After Ctrl-C, the remaining runs stop at once."""
    return (lambda _: True) if any(result.reason == "interrupted" for result in results) else callback


def _validated(result: Result, validation: Dataset | None) -> Result:
    if validation is None or not isinstance(result.model, FormulaModel):
        return result
    given = result.recipe.problem.parameters.get("loss") or "auto"
    loss = as_loss(result.model.loss_name if given == "auto" or validation.classes else given)
    return replace(result, model=result.model.validated(validation, loss))


def _own_recipe(
    recipe: Recipe, dataset: Dataset, data: Dataset, earlier: Model | None, seconds: float | None
) -> Recipe:
    """The recipe for one target, with its share of the time."""
    changes, targets = _own_units(recipe, dataset, data), len(data.target_names) or 1
    if earlier is not None:
        changes["problem.warm_start"] = [
            f.typical.text for f in _earlier_model(earlier, dataset, targets).front
        ]
    if seconds is not None and dataset is not data:
        changes["stop.time"] = max(seconds, LEAST_SECONDS)
    return load_recipe(recipe, changes) if changes else recipe


def _own_units(recipe: Recipe, dataset: Dataset, data: Dataset) -> dict[str, Any]:
    """Overrides that take away the units of the other targets."""
    others = [name for name in data.target_names if name != dataset.target_name]
    names = {*others, *(bare_name(name) for name in others)}
    given = recipe.problem.parameters.get("units")
    return {f"problem.units.{name}": None for name in names} if isinstance(given, Mapping) and others else {}


def _earlier_model(earlier: Model, dataset: Dataset, targets: int) -> FormulaModel:
    for step in earlier.models if isinstance(earlier, ClassModel) else ():
        if step.classes[1:] == dataset.classes[1:]:
            return step
    if isinstance(earlier, ClassModel) and dataset.classes:  # the classes are told apart in another order now
        return earlier.models[0]
    if isinstance(earlier, FormulaModel) and targets == 1:
        return earlier
    for model in earlier.models if isinstance(earlier, FormulaModels) else [earlier]:
        if isinstance(model, FormulaModel) and model.target_name == dataset.target_name:
            return model
    raise RecipeError(f"the model to start from has no formula for {dataset.target_name!r}")
