"""Which columns are the target and the features, where the user has not said. Each choice adds a note."""

from evoframe.dates import parse_time
from evoframe.errors import DataError
from evoframe.tables import outcomes
from evoframe.tables.column import Column


def default_target(free: list[Column], notes: list[str]) -> Column:
    """The last column, not counting remarks. One such as `5 kg` is meant, and must be corrected."""
    classes = outcomes.class_labels(free[-1]) if free else None
    if classes and len(classes.names) > 1 and (outcomes.are_answers(classes) or len(free) == 2):
        return free[-1]
    for column in reversed(free):
        if column.is_numeric:
            if column is not free[-1]:
                notes.append(f"Took {column.name!r}, the last column of numbers, as the target.")
            if classes and len(classes.names) > 1:
                notes.append(f"To tell the classes of {free[-1].name!r}, name it with --target.")
            return column
        if column.holds_times:
            if not (first := parse_time(column.unread[0].text)) or first.has_date:
                continue
            raise DataError(
                f"the default target {column.name!r} holds times, such as {column.unread[0]}, which "
                "can only be inputs; give them as numbers, or pass --target to explain another column"
            )
        if column.obstacle:
            raise DataError(
                f"the default target {column.obstacle}; or pass --target to explain another column"
            )
    raise DataError("there is no column of numbers left to be the target")


def default_features(
    columns: list[Column], target: Column, notes: list[str], may_be_none: bool = False
) -> list[Column]:
    usable = [c for c in columns if c.is_numeric or (c.holds_times and len({*c.texts} - {""}) > 1)]
    others = without(columns, usable)
    text, empty = [c.name for c in others if c.words], [c.name for c in others if not c.words]
    for names, content in ((text, "text"), (empty, "no values")):
        if names:
            count = "1 column" if len(names) == 1 else f"{len(names)} columns"
            notes.append(f"Left out {count} with {content}: {', '.join(map(repr, names))}.")
    obstacles = [c.obstacle for c in others if not c.holds_times and c.obstacle]
    if not (usable or may_be_none):
        raise DataError(
            "; ".join([f"there is no column of numbers to explain {target.name!r} with", *obstacles[:1]])
        )
    notes.extend(f"The column {obstacle}." for obstacle in obstacles[:1])
    return usable


def without(columns: list[Column], others: list[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]
