"""Stands between the loop and an operator, to see what goes in and what comes out."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.engine.clock import Clock
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.operator import Operator
from evoframe.testing.contracts import SHAPES, VALID, Breach, fingerprint, require, untouched


class Witness:
    def __init__(self, operator: Operator, search: Search, out_of_time: bool) -> None:
        self._operator, self._search, self._out_of_time = operator, search, out_of_time
        self.outcomes: list[Any] = []
        """For each call, the fingerprint of its output, the traits and the memory."""
        self.operator = replace(
            operator, function=functools.wraps(operator.function)(functools.partial(self))
        )

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        operator = self._operator
        if self._out_of_time and "clock" in keywords:
            keywords["clock"] = Clock(limit=0)
        # DEAP's style edits individuals in place, and gets copies to do so.
        inputs = dict(zip(operator.arguments[1:], arguments[1:], strict=True)) if operator.batch else {}
        inputs |= {
            name: keywords[name] for name in ("costs", "errors", "slots", "population") if name in keywords
        }
        with untouched(**inputs, data=self._search.data):
            try:
                output = operator(*arguments, **keywords)
            except PluginError as error:  # not to be taken for one of the loop's complaints
                raise Breach.of(error) from error
        if operator.batch:
            self._inspect(output, arguments[-1])
        self.outcomes.append(fingerprint((output, keywords.get("traits"), self._search.state.memory)))
        return output

    def _inspect(self, output: Any, given: Any) -> None:
        """What the loop lets pass, for speed. `given` is the last argument: genomes, or a count."""
        role = self._operator.role
        if role == "immigrate" and isinstance(output, np.ndarray):
            require(len(output) <= given, SHAPES, f"it was asked for {given}, and returned {len(output)}")
        # `confine` could hide a NaN, by moving it to a bound.
        if role != "tune" and not _has_nan(self._search.state.population.genomes):
            require(not _has_nan(output), VALID, "it returned a gene that is NaN")


def _has_nan(genomes: Any) -> bool:
    if isinstance(genomes, tuple | list):
        return any(map(_has_nan, genomes))
    return isinstance(genomes, np.ndarray) and genomes.dtype.kind == "f" and bool(np.isnan(genomes).any())
