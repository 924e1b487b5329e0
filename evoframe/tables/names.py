"""Columns' names, from the cells of a header and of the row of units below it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from evoframe.tables.cells import is_number
from evoframe.tables.rows import Row

_HEADER_MARK = re.compile(r"^#+\s*(?=\S)(?!of |#)")
_SYMBOL = (
    r"[nµμumcdhkMG]?(m|g|s|A|K|N|J|W|V|Pa|Hz|[lL]|mol|bar|eV|Ω|[Oo]hm)|[pnµμum]M|°[CF]?|rad|h|yr|AU|au|%|1|ppm|rpm|psi"
    r"|atm|dB|ft|lb|(?i:deg ?[CF]?|(sec|second|min|minute|hour|day|year|metre|meter|volt|degree|unit)s?)"
)
_LAST_BRACKETS = re.compile(r"(?<=\S)(\s*\[[^\[\]]*\]|\s+\([^()]*\))\s*$")
_SHORT_UNIT = 3
_SYMBOLS = rf"(({_SYMBOL})(\^?-?\d|[²³])?[/*·. ]?){{1,5}}"
_UNIT = re.compile(rf"[\[(].*[\])]|(in )?{_SYMBOLS}")
_WITH_UNIT = re.compile(rf"(?P<name>.+?)(\s*\[(?P<any>[^\[\]]*)\]|\s+\((?P<usual>(?!\d+\)){_SYMBOLS})\))\s*")


def are_units(row: Row, names: Row) -> bool:
    """Whether a row gives the units of the `names` above it: half are symbols, or all are short.

    A lone letter that is no unit, such as `x`, shows a row of names, and `5 kg` one of data.
    """
    pairs = [(cell, name) for cell, name in zip_longest(row, names, fillvalue="") if cell.strip("-#")]
    pairs = [(cell, name) for cell, name in pairs if not is_number(cell) and cell != name]
    unknown = [(cell, name) for cell, name in pairs if not _UNIT.fullmatch(cell)]
    are_short = all(len(cell) <= _SHORT_UNIT < len(name) for cell, name in unknown)
    return (
        bool(pairs)
        and (are_short or 2 * len(unknown) <= len(pairs))
        and not any(len(cell) == 1 or is_number(cell.split()[0]) for cell, _ in unknown)
        and all(name or cell == row[0] for cell, name in pairs)
    )


def with_units(names: Row, units: Row) -> Row:
    """Such as `speed [m/s]`."""
    bare = [
        unit[1:-1] if unit[:1] + unit[-1:] in ("()", "[]") else unit.removeprefix("in ") for unit in units
    ]
    return [
        f"{name} [{unit}]"
        if name and unit.strip("-#") and unit not in (name, split_header(name)[1]) and "[" not in name
        else name
        for name, unit in zip(names, bare + [""] * len(names), strict=False)
    ]


def column_names(header: Row, positions: Sequence[int] | None = None) -> list[str]:
    """Distinct, tidy names. A column without one is named by its position, as in an array."""
    names: dict[str, None] = {}
    written, copies = set(header), Counter[str]()
    for position, cell in zip(positions or range(len(header)), header, strict=True):
        name = first_choice = tidy_name(cell) or f"x{position}"
        while name in names or (name in written and (name != first_choice or not cell)):
            copies[first_choice] += 1
            name = f"{first_choice}_{copies[first_choice] + 1}"
        names[name] = None
    return list(names)


def tidy_name(name: str) -> str:
    """One line, composed accents and no control characters: names that look alike are alike."""
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFC", name).split())))


def bare_name(header: str) -> str:
    """What people call the column `dose [mg]` or `dose (mg)`. Round brackets need not hold a unit."""
    return _LAST_BRACKETS.sub("", header)


def split_header(header: str) -> tuple[str, str | None]:
    """The name and the unit. Round brackets also hold remarks, so only the usual symbols count in them."""
    if match := _WITH_UNIT.fullmatch(header):
        return match["name"], (match["usual"] or match["any"]).strip()
    return header, None


def without_units(headers: Sequence[str]) -> list[str]:
    """Names that only their units tell apart keep them."""
    bare = [split_header(header)[0] for header in headers]
    uses = Counter(bare)
    return [name if uses[name] == 1 else header for name, header in zip(bare, headers, strict=True)]


def uncommented(header: Row) -> Row:
    """A header may be written as a comment, as `numpy.savetxt` does. `# of moons` is a name."""
    return [_HEADER_MARK.sub("", cell) for cell in header[:1]] + header[1:]
