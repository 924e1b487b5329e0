"""DEAP's own operators by name, such as `deap.selTournament`. They run one individual at a time.

Each gets checked parameters with defaults, takes bounds and primitives from the representation, and is kept
from the sizes that it cannot handle.
"""

import functools
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field
lazy from deap import tools

from evoframe import Array, Count, Operator, Positive, Probability, RecipeError, wheel_shares

_VECTORS, _SEQUENCES = ("vector",), ("vector", "permutation")

# Names by role and by the kinds of representation that they suit.
_CATALOGUE = (
    ("select", (), "selTournament selRoulette selStochasticUniversalSampling selRandom selBest selWorst"),
    ("select", (), "selLexicase selEpsilonLexicase selAutomaticEpsilonLexicase"),
    ("select", (), "selDoubleTournament selTournamentDCD"),
    ("survive", (), "selNSGA2 selNSGA3 selSPEA2"),
    ("mate", _VECTORS, "cxOnePoint cxTwoPoint cxUniform"),
    ("mate", ("reals",), "cxBlend cxSimulatedBinary cxSimulatedBinaryBounded"),
    ("mate", ("permutation",), "cxOrdered cxPartialyMatched cxUniformPartialyMatched"),
    ("mate", ("tree",), "gp.cxOnePoint gp.cxOnePointLeafBiased"),
    ("mutate", ("reals",), "mutGaussian mutPolynomialBounded"),
    ("mutate", ("integers",), "mutUniformInt"),
    ("mutate", ("bits",), "mutFlipBit"),
    ("mutate", _SEQUENCES, "mutShuffleIndexes mutInversion"),
    ("mutate", ("tree",), "gp.mutUniform gp.mutNodeReplacement gp.mutEphemeral gp.mutInsert gp.mutShrink"),
)
_NEED_TWO_GENES = {"cxOnePoint", "cxTwoPoint", "cxOrdered", "cxPartialyMatched", "mutShuffleIndexes"}

# What a recipe may set: DEAP's parameter names, each with a type and a default.
_SETTINGS: dict[str, tuple[Any, Any]] = {
    "tournsize": (Count, 3),
    "fitness_size": (Count, 3),
    "parsimony_size": (Annotated[float, Field(ge=1, le=2)], 1.4),
    "fitness_first": (bool, True),
    "epsilon": (Annotated[float, Field(ge=0)], 0.01),
    "nd": (Literal["standard", "log"], "standard"),
    "ref_points": (Count | list[list[float]], 12),
    "indpb": (Probability, 0.1),
    "termpb": (Probability, 0.1),
    "alpha": (Annotated[float, Field(ge=0)], 0.5),
    "eta": (Positive, 20.0),
    "mu": (float | list[float], 0.0),
    "sigma": (Positive | list[Positive], 1.0),
    "mode": (Literal["one", "all"], "one"),
}
_FROM_REPRESENTATION: dict[str, Callable[[Any], Any]] = {
    "low": lambda representation: representation.low.tolist(),
    "up": lambda representation: _open_top(representation.low, representation.high).tolist(),
    "pset": lambda representation: representation.pset,
    "expr": lambda representation: representation.grow_branch,
}


class StockOperators(Mapping[str, Operator]):
    """Imports `deap.tools`, which is slow to load, only when one of its operators is asked for."""

    def __init__(self) -> None:
        self._kinds = {
            f"deap.{name}": (role, suits) for role, suits, names in _CATALOGUE for name in names.split()
        }

    def __getitem__(self, name: str) -> Operator:
        return _stock_operator(name, *self._kinds[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)


@functools.cache
def _stock_operator(name: str, role: Any, suits: tuple[str, ...]) -> Operator:
    return Operator(_Adapted(name, role, suits), frozenset(suits), batch=False, role=role)


class _Adapted:
    """One of DEAP's functions, with the signature that a recipe checks. It is pickled by name."""

    def __init__(self, name: str, role: Any, suits: tuple[str, ...]) -> None:
        function = pkgutil.resolve_name(name if name.startswith("deap.gp.") else name.replace(".", ".tools:"))
        functools.update_wrapper(self, function)
        taken = signature(function).parameters
        settings = {key: _SETTINGS[key] for key in taken if key in _SETTINGS}
        call = _select if role in ("select", "survive") else _vary_trees if "tree" in suits else _vary
        self._key, self._call = (name, role, suits), functools.partial(call, function)
        self._defaults = {key: default for key, (_, default) in settings.items()}
        self._derived = [key for key in taken if key in _FROM_REPRESENTATION]
        arguments = Operator(function, batch=False, role=role).arguments
        self.__signature__ = Signature(
            [Parameter(key, Parameter.POSITIONAL_ONLY) for key in arguments]
            + [Parameter("representation", Parameter.KEYWORD_ONLY)]
            + [
                Parameter(key, Parameter.KEYWORD_ONLY, annotation=a, default=d)
                for key, (a, d) in settings.items()
            ]
        )

    def __call__(self, *arguments: Any, representation: Any, **given: Any) -> Any:
        derived = {key: _FROM_REPRESENTATION[key](representation) for key in self._derived}
        return self._call(representation, *arguments, **self._defaults | derived | given)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Adapted, self._key


def _open_top(low: Array, high: Array) -> Array:
    """DEAP divides by a real gene's range, so a fixed gene gets a tiny one. The loop clips it back."""
    return np.maximum(high, np.nextafter(low, np.inf)) if high.dtype.kind == "f" else high


def _select(function: Any, _: Any, individuals: list[Any], k: int, **keywords: Any) -> list[Any]:
    if function is tools.selTournamentDCD:  # it reads crowding distances, and holds contests in fours
        tools.selNSGA2(individuals, len(individuals))
        pool = individuals * 4 * (k // (4 * len(individuals)) + 1)
        return list(function(pool, len(pool))[:k])
    if function in (tools.selRoulette, tools.selStochasticUniversalSampling):
        return _spin(function, individuals, k)
    objectives = len(individuals[0].fitness.values)
    if objectives == 1 and "Lexicase" in function.__name__ and not hasattr(individuals[0], "traits"):
        raise RecipeError(f"deap.{function.__name__} needs an error for each case, which only `run` keeps")
    if objectives == 1 and (function is tools.selNSGA3 or keywords.get("nd") == "log"):
        function, keywords = tools.selBest, {}  # one objective has no fronts, and these two assume some
    if isinstance(points := keywords.get("ref_points"), int):
        keywords["ref_points"] = tools.uniform_reference_points(objectives, points)
    elif points is not None:
        keywords["ref_points"] = np.array(points)
    chosen: list[Any] = []
    while len(chosen) < k:  # those that pick without replacement give no more than there are
        chosen += function(individuals, min(k - len(chosen), len(individuals)), **keywords)
    return chosen


def _spin(function: Any, individuals: list[Any], k: int) -> list[Any]:
    """These read a value as a share of the wheel, which suits only a positive value that is maximised."""
    scores = np.array([individual.fitness.wvalues[:1] for individual in individuals])
    shares = scores[:, 0] if (scores > 0).all() else wheel_shares(np.fmin(-scores, np.inf))
    wheel = [_Slice(_Share((share,)), one) for share, one in zip(shares.tolist(), individuals, strict=True)]
    return [chosen.individual for chosen in function(wheel, k)]


class _Share(NamedTuple):
    values: tuple[float]


class _Slice(NamedTuple):
    fitness: _Share
    individual: Any


def _vary(function: Any, _: Any, *parents: list[Any], **keywords: Any) -> Any:
    if len(parents[0]) < 2 and function.__name__ in _NEED_TWO_GENES:
        return parents
    return function(*parents, **keywords)


def _vary_trees(function: Any, representation: Any, *parents: list[Any], **keywords: Any) -> Any:
    """A child that outgrows the limits is replaced by its parent."""
    children = function(*(type(parent)(parent) for parent in parents), **keywords)
    for parent, child in zip(parents, children, strict=True):
        if representation.admits(child):
            list.__setitem__(parent, slice(None), child)  # trees refuse a plain slice
    return parents
