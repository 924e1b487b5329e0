"""Units as people write them, such as `J/kg K` and `Nm`, respelled so that Pint reads what is meant."""

import re

_DEGREES = re.compile(r"(?:\b(?i:deg(?:rees?|\.)?) ?|[°º˚] ?|\bo)([CF])\b")
_PERCENT_OF = re.compile(r"%\s*[A-Za-z]+(?:/[a-z])?|[A-Za-z]+[ .-]?%")
# Two or three symbols with nothing between them, of which only the first has a prefix.
_GLUED = re.compile(
    r"\b([nµμumckMG]?(?:N|J|W|V|A|Pa|Ω|ohm)|kg|mol|[ck]?m(?=s\^?[-⁻])|g(?=c?m\^?[-⁻]))"
    r"(c?m|s|K|kg)(s|K)?(?![A-Za-z])"
)
_PLURALS = ("mols", "ohms")
_PER_METRE_KELVIN = re.compile(r"(?<=[/(])(c?m(?:\^?[23]|[²³])?)K\b")
_PRODUCT = re.compile(r"(?<=[\w²³)])(?: *[·⋅×] *| +|[.-](?=[A-Za-z°]))(?=[A-Za-z°µμΩ])")


def spelled_for_pint(text: str) -> str:
    if _PERCENT_OF.fullmatch(text):  # `%RH`, `wt%`
        return "percent"
    text = _DEGREES.sub(r" deg\1", text.replace("℃", "°C").replace("−", "-").replace("Ohm", "ohm")).strip()
    text = re.sub(r" *([/*^]) *", r"\1", text.replace(" per ", "/")).replace("( ", "(")
    text = _PER_METRE_KELVIN.sub(r"\1 K", text)
    text = _GLUED.sub(_parted, text)
    text = re.sub(r"(?<=[A-Za-z])(-?[1-4])\b", r"^\1", text)  # `kg/m3`, `m s-1`
    # Factors that merely stand side by side belong together, so all of them are below a slash.
    text = re.sub(r"/([^/*()]+)(?![^/*)])", r"/(\1)", _PRODUCT.sub(" ", text))
    return re.sub(r"(?<![\w.])(\d+)(?![\w.])", r"\1.0", text)  # floats overflow where 9^9^9 would never end


def other_meanings(text: str) -> tuple[str, ...]:
    """The two things that people mean by such a unit. Empty if there is no doubt."""
    if re.fullmatch(r"ms(\^?[-−]1|⁻¹)", text):
        return "m/s", "1/ms"
    if match := re.fullmatch(r"(k?g)/ms", text):
        return f"{match[1]}/(m*s)", f"{match[1]}/millisecond"
    if match := re.fullmatch(r"([^/*()]+)/([^/*()]+)\*([^/*()]+)", text):
        return "{}/({}*{})".format(*match.groups()), "{0}*{2}/{1}".format(*match.groups())
    return ()


def _parted(symbols: re.Match[str]) -> str:
    has_power = symbols.string[symbols.end() :].startswith(("-", "^", "⁻"))
    return (
        symbols[0] if symbols[0] in _PLURALS and not has_power else " ".join(filter(None, symbols.groups()))
    )
