"""Whether a fit takes its target as numbers or as classes."""

from evoframe.classes import as_classes, is_yes_or_no
from evoframe.cli.table_options import Roles
from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.formula.runs import fits_formulas
from evoframe.recipe.resolve import Recipe


def with_outcome(data: Dataset, recipe: Recipe, loss: str | None, roles: Roles, has_classes: bool) -> Dataset:
    """Words are classes already. So are 0 and 1, unless the user has named a `loss` or errors for numbers."""
    is_for_numbers = loss not in (None, "auto", "binomial") or bool(roles.sigma or roles.trials)
    if is_for_numbers and (data.classes or has_classes):
        raise DataError(f"{data.target_name!r} has classes, which take no --loss, --sigma or --trials")
    if data.classes or is_for_numbers:
        return data
    return as_classes(data) if has_classes or (fits_formulas(recipe) and is_yes_or_no(data)) else data
