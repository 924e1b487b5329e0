"""Finds the column that an option names."""

from collections.abc import Sequence

from evoframe.errors import RecipeError, unknown
from evoframe.tables.names import bare_name


def find_column(name: str, headers: Sequence[str], where: str) -> int:
    """The place of a column that is named in full, or without its unit."""
    if name in headers:
        return headers.index(name)
    places = [place for place, header in enumerate(headers) if bare_name(header) == name]
    if len(places) > 1:
        raise RecipeError(f"{where}: {name!r} could be {' or '.join(repr(headers[p]) for p in places)}")
    if not places:
        raise RecipeError(f"{where}: {unknown('column', name, headers)}")
    return places[0]
