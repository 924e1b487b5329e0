"""Figures with the digits that mean something."""

import math

from evoframe.formula.text.notation import shortest_decimal

_R2_DIGITS = range(3, 7)


def percent(probability: float | None) -> str:
    """Never 0% or 100%, since neither is certain."""
    share = round(100 * (probability or 0))
    return "<1%" if share < 1 else ">99%" if share > 99 else f"{share}%"


def shown_score(score: float | None) -> str:
    return "" if score is None else f"{score:z.1f}"


def shown(number: float | None, digits: int = 4) -> str:
    if number is None:
        return ""
    return shortest_decimal(float(f"{number:.{digits}g}") + 0).text if math.isfinite(number) else str(number)


def shown_r2(r2: float | None) -> str:
    """With the digits that tell it from 1, up to a point."""
    if r2 is None or not r2 > -10:
        return shown(r2, 3)
    return f"{r2:z.{next((d for d in _R2_DIGITS if 1 - r2 >= 10.0 ** (1 - d)), _R2_DIGITS[-1])}f}"


def value_and_error(value: float, error: float | None) -> tuple[str, str]:
    """Two digits of the standard error, and the value to the same place: `212.7` and `6.9`."""
    if not (error and value):
        return shown(value, 6), shown(error, 2)
    place = math.floor(math.log10(float(f"{error:.2g}"))) - 1
    if -7 <= place <= 3:
        return f"{round(value, -place):z.{max(-place, 0)}f}", f"{round(error, -place):.{max(-place, 0)}f}"
    return shown(value, min(max(math.floor(math.log10(abs(value))) + 1 - place, 2), 15)), shown(error, 2)
