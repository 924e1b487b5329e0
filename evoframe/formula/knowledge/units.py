"""Reads the columns' units with Pint. The numbers themselves are never converted."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
lazy import pint

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.encodings import Elapsed
from evoframe.errors import RecipeError
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.knowledge.spelling import other_meanings, spelled_for_pint
from evoframe.tables.names import split_header

LONGEST_UNIT = 100
_PLAIN_NUMBERS = {"", "-", "1", "dB", "pH", "pcs"}
_USUAL_PREFIXES = {"", "nano", "micro", "milli", "kilo", "mega", "giga", "tera"}


@dataclass(frozen=True)
class Units:
    """Exponents with a row for each column; where there is one more row, it is the target's."""

    columns: Floats
    """Over the base dimensions. NaN is an unknown unit, which fits anywhere."""
    target: Floats
    dimensionless_constants: bool
    scales: Floats
    """The logarithm of each unit's size in base units, which tells kilometres from metres."""
    symbols: tuple[str, ...]
    written: Floats
    """Over `symbols`: the units as the user wrote them."""

    def write(self, exponents: Floats) -> str:
        """A row over `symbols` as text, such as `m^1.5/(kg^0.5*s)`."""
        return _written(self.symbols, exponents)


class _Unit(NamedTuple):
    dimensions: dict[str, float]
    scale: float
    symbols: dict[str, float]
    has_offset: bool = False
    in_words: str = ""


def read_units(data: Dataset, given: Mapping[str, Any] | bool, dimensionless_constants: bool) -> Units | None:
    """From the headers, and from `given`, which has the last word. None if no column has a unit."""
    headers = [*data.names, data.target_name]
    units = _units_of(headers, given)
    if not any(unit and unit.symbols for unit in units):
        if dimensionless_constants:
            raise RecipeError("dimensionless constants need units, as an option or in headers: `speed [m/s]`")
        return None
    for name, encoding in data.encodings.items():
        if isinstance(encoding, Elapsed):
            units[headers.index(name)] = _read(encoding.unit)
    if dimensionless_constants:
        units = [_strictly(unit, header) for unit, header in zip(units, headers, strict=True)]
    unknown = [unit is None for unit in units]
    known = [
        unit or _Unit({}, math.nan, {f"[{split_header(header)[1] or header}]": 1})
        for unit, header in zip(units, headers, strict=True)
    ]
    _, dimensions = _matrix([unit.dimensions for unit in known])
    dimensions[unknown] = np.nan
    scales, written = np.array([unit.scale for unit in known]), _matrix([unit.symbols for unit in known])
    return Units(dimensions[:-1], dimensions[-1], dimensionless_constants, scales, *written)


def as_understood(headers: Sequence[str], given: Mapping[str, Any] | bool) -> list[str]:
    """Each column with what its unit was taken for, such as `T [Nm] in newton*meter`."""
    described = []
    for header, unit in zip(headers, _units_of(headers, given), strict=True):
        text = None if given is False else split_header(header)[1]
        if unit:
            described.append(f"{header} in {unit.in_words}" if unit.in_words else f"{header} with no unit")
        else:
            described.append(f"{header} in {_why_unread(text)}" if text else header)
    return described


def _units_of(headers: Sequence[str], given: Mapping[str, Any] | bool) -> list[_Unit | None]:
    units = [None if given is False else _in_header(header) for header in headers]
    for name, text in _flattened(given) if isinstance(given, Mapping) else ():
        if (unit := _read(str(text))) is None:
            raise RecipeError(f"problem.units: cannot read {text!r}, the unit of {name!r}")
        units[find_column(name, headers, "problem.units")] = unit
    return units


def _why_unread(text: str) -> str:
    return f"an ambiguous unit ({' or '.join(ways)})" if (ways := other_meanings(text)) else "an unknown unit"


def _strictly(unit: _Unit | None, header: str) -> _Unit:
    """With no constant to make up for it, each unit must be known, and measured from a true zero."""
    if unit is None and (text := split_header(header)[1]):
        raise RecipeError(
            f"cannot read {text!r}, {_why_unread(text)}, of {header!r}; give it in problem.units"
        )
    if unit and unit.has_offset:
        raise RecipeError(
            f"{header!r} is not measured from absolute zero, which dimensionless constants cannot make up "
            "for; convert it to kelvins, or give it the unit delta_degC if only its differences matter"
        )
    return unit or _Unit({}, 0.0, {})


def _in_header(header: str) -> _Unit | None:
    text = split_header(header)[1]
    return None if text is None or other_meanings(text) else _read(text)


def _read(text: str) -> _Unit | None:
    if text in _PLAIN_NUMBERS:
        return _Unit({}, 0.0, {})
    # `x[0]` is an index, and Pint would take the `a.u.` of arbitrary units for years times daltons.
    if len(text) > LONGEST_UNIT or text.isdigit() or text.endswith("."):
        return None
    pint = _pint()
    try:
        parts = pint.parse_units_as_container(text := spelled_for_pint(text))
        if any(_is_accident(pint, word) for word in re.findall(r"[A-Za-z_]+", text)):
            return None
        unit = pint.Unit(parts)
        zero, one = (pint.Quantity(number, unit).to_base_units().magnitude for number in (0.0, 1.0))
        symbols = {pint.get_symbol(name): float(power) for name, power in parts.items()}
        names = _written(list(parts), np.array(list(parts.values()), float))
        return _Unit(dict(unit.dimensionality), math.log(one - zero), symbols, zero != 0, names)
    except Exception:  # Pint's parser fails in many ways on text that is no unit
        return None


def _is_accident(pint: Any, word: str) -> bool:
    """Whether Pint finds a unit only by adding a rare prefix to one that is not metric: `ppt`, picopints."""
    return any(
        prefix not in _USUAL_PREFIXES
        and ("_per_" in name or round(math.log10(pint.get_base_units(name)[0]), 6) % 1 != 0)
        for prefix, name, _ in pint.parse_unit_name(word)[:1]
    )


@cache
def _pint() -> Any:
    return pint.UnitRegistry()


def _written(symbols: Sequence[str], exponents: Floats) -> str:
    above, below = (
        [
            symbol if power == 1 else f"{symbol}^{power:.4g}"
            for symbol, power in zip(symbols, (sign * exponents).round(9), strict=True)
            if power > 0
        ]
        for sign in (1, -1)
    )
    if not below:
        return "*".join(above)
    return ("*".join(above) or "1") + (f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})")


def _matrix(rows: Sequence[Mapping[str, float]]) -> tuple[tuple[str, ...], Floats]:
    keys = tuple(dict.fromkeys(*row for row in reversed(rows)))
    return keys, np.array([[row.get(key, 0.0) for key in keys] for row in rows], np.float64)


def _flattened(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A recipe reads the name `sepal.length` as a table within a table."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{rest}", text) for rest, text in _flattened(value))
        else:
            yield key, value
