"""The line by which a fit says how it read the file."""

from evoframe.dataset import Dataset
from evoframe.formula.knowledge.units import as_understood
from evoframe.formula.runs import fits_formulas
from evoframe.recipe.resolve import Recipe

_MOST_LISTED = 12


def data_summary(data: Dataset, recipe: Recipe) -> str:
    """Such as `Read 8 rows. Target: T [Nm] in newton*meter. Inputs: F, r.`"""
    problem = recipe.table.get("problem", {})
    units = problem.get("units", True) if fits_formulas(recipe) or "time" in problem else False
    columns = as_understood([*data.names, *(data.target_names or [data.target_name])], units)
    inputs, targets = columns[: len(data.names)], columns[len(data.names) :]
    for name, encoding in data.encodings.items():
        inputs[data.names.index(name)] = f"{name} {encoding.meaning}"
    if data.classes:
        targets = [f"{data.target_name}, with the classes {', '.join(sorted(map(str, data.classes)))}"]
    rows = "1 row" if data.rows == 1 else f"{data.rows:,} rows"
    if "time" in problem:
        runs, driving = (
            data.names[1 : 1 + bool(problem.get("group"))],
            inputs[1 + bool(problem.get("group")) :],
        )
        roles = {"Time": inputs[:1], "Group": list(runs), "State": targets, "Input": driving}
        return " ".join([f"Read {rows}.", *(_listed(role, names) for role, names in roles.items() if names)])
    return f"Read {rows}. {_listed('Target', targets)} {_listed('Input', inputs)}"


def _listed(role: str, columns: list[str]) -> str:
    more = f" and {len(columns) - _MOST_LISTED:,} more" if len(columns) > _MOST_LISTED else ""
    return f"{role}{'s' * (len(columns) > 1)}: {', '.join(columns[:_MOST_LISTED])}{more}."
