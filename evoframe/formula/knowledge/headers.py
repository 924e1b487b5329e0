"""Columns' names that carry a unit, such as `speed [m/s]`."""

import re
from collections.abc import Sequence

from evoframe.errors import RecipeError, unknown
from evoframe.tables.names import bare_name

_HEADER = re.compile(r"(.+?)\s*\[([^\[\]]*)\]\s*")


def split_header(header: str) -> tuple[str, str | None]:
    """The name and the unit."""
    return (match[1], match[2].strip()) if (match := _HEADER.fullmatch(header)) else (header, None)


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
