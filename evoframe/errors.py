"""Mistakes that a user can mend. The command line prints these as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvoframeError(ValueError):
    """A mistake in what was asked for, as opposed to a fault in evoframe."""


class RecipeError(EvoframeError):
    """A recipe, or an override of one, is not valid."""


class PluginError(EvoframeError):
    """A plugin or a user's function does not keep its contract."""


class DataError(EvoframeError):
    """A table or a saved file cannot be used."""


class FormulaError(EvoframeError):
    """Formula text cannot be read, or a formula cannot be written in the form asked for."""


class InfeasibleWarning(UserWarning):
    """A run has ended without a solution that has a value and keeps its constraints."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that does not exist, with the nearest one that does."""
    choices = {choice.casefold(): choice for choice in sorted(known)}
    if nearest := get_close_matches(name.casefold(), choices, n=1):
        return f"unknown {kind} {name!r}; did you mean {choices[nearest[0]]!r}?"
    listed = ", ".join(list(choices.values())[:20]) + (", ..." if len(choices) > 20 else "")
    return f"unknown {kind} {name!r}; " + (f"choose from {listed}" if choices else "there are none")
