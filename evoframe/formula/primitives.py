"""The functions that formulas are made of. None is protected: outside its domain, each gives NaN."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evoframe.errors import FormulaError, PluginError, unknown

type UnitRule = Literal["same", "product", "quotient", "power", "choice", "dimensionless"] | float
"""How the result's unit follows from the arguments'. A number is the exponent of the first argument's unit.
Under "choice" the first argument has any unit, and the others share the result's."""


@dataclass(frozen=True)
class Primitive:
    """All that evoframe knows about one function."""

    name: str
    arity: int
    value: Callable[..., Any] = field(hash=False)
    """Takes `arity` numbers and returns one."""
    derivative: Callable[..., Any] | None = field(default=None, hash=False)
    """Takes the same numbers and returns the derivative, or a tuple with one derivative for each argument.
    Without it, central differences are used."""
    forms: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Templates such as "hypot({0}, {1})" for "python", "c", "excel", "sympy", "latex" and "mathml"."""
    units: UnitRule = "dimensionless"
    cost: float = 1

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise PluginError(f"a primitive's name must be a single word, not {self.name!r}")
        if self.arity not in (1, 2, 3):
            raise PluginError(f"primitive {self.name!r} must take 1 to 3 arguments, not {self.arity}")


def _power_derivatives(a: Any, b: Any) -> tuple[Any, Any]:
    return b * np.power(a, b - 1), np.power(a, b) * np.log(np.where(np.power(a, b) == 0, 1, a))


def _either(first: Any) -> tuple[Any, Any]:
    return np.where(first, 1.0, 0.0), np.where(first, 0.0, 1.0)


def _where(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition > 0, a, np.where(condition <= 0, b, np.nan))


def _forms(name: str, slots: str = "{0}", **different: str) -> dict[str, str]:
    """A function's templates, where a language does not differ from the usual spelling."""
    usual = {"python": f"np.{name}", "c": name, "excel": name.upper(), "sympy": name}
    return {language: f"{function}({slots})" for language, function in usual.items()} | different


_SQRT = _forms("sqrt", latex=r"\sqrt{{{0}}}", mathml="<msqrt>{0}</msqrt>")
_CBRT = _forms(
    "cbrt",
    excel="SIGN({0})*POWER(ABS({0}), 1/3)",
    sympy="sign({0})*Abs({0})**(1/3)",
    latex=r"\sqrt[3]{{{0}}}",
    mathml="<mroot><mrow>{0}</mrow><mn>3</mn></mroot>",
)
_ABS = _forms(
    "abs",
    c="fabs({0})",
    sympy="Abs({0})",
    latex=r"\left|{0}\right|",
    mathml="<mrow><mo>|</mo><mrow>{0}</mrow><mo>|</mo></mrow>",
)
_MIN = _forms("min", "{0}, {1}", python="np.minimum({0}, {1})", c="fmin({0}, {1})", sympy="Min({0}, {1})")
_MAX = _forms("max", "{0}, {1}", python="np.maximum({0}, {1})", c="fmax({0}, {1})", sympy="Max({0}, {1})")
_WHERE = {
    "python": "np.where({0} > 0, {1}, {2})",
    "c": "({0} > 0 ? {1} : {2})",
    "excel": "IF({0}>0, {1}, {2})",
    "sympy": "Piecewise(({1}, {0} > 0), ({2}, True))",
}

# These definitions work on numbers and arrays, and the interpreter's vector loops are traced from them too.
BUILT_INS = (
    Primitive("add", 2, np.add, lambda a, b: (1, 1), units="same"),
    Primitive("sub", 2, np.subtract, lambda a, b: (1, -1), units="same"),
    Primitive("mul", 2, np.multiply, lambda a, b: (b, a), units="product"),
    Primitive("div", 2, np.divide, lambda a, b: (1 / b, -(a / b) / b), units="quotient"),
    Primitive("pow", 2, np.power, _power_derivatives, units="power"),
    Primitive("square", 1, lambda a: np.multiply(a, a), lambda a: 2 * a, units=2),
    Primitive("sqrt", 1, np.sqrt, lambda a: 0.5 / np.sqrt(a), _SQRT, units=1 / 2),
    Primitive("cbrt", 1, np.cbrt, lambda a: 1 / (3 * np.cbrt(a) * np.cbrt(a)), _CBRT, units=1 / 3),
    Primitive("exp", 1, np.exp, np.exp, _forms("exp")),
    Primitive("log", 1, np.log, lambda a: 1 / a, _forms("log", excel="LN({0})")),
    Primitive("sin", 1, np.sin, np.cos, _forms("sin")),
    Primitive("cos", 1, np.cos, lambda a: -np.sin(a), _forms("cos")),
    Primitive("tan", 1, np.tan, lambda a: 1 + np.tan(a) * np.tan(a), _forms("tan")),
    Primitive("tanh", 1, np.tanh, lambda a: 1 - np.tanh(a) * np.tanh(a), _forms("tanh")),
    Primitive("asin", 1, np.arcsin, lambda a: 1 / np.sqrt(1 - a * a), _forms("asin")),
    Primitive("acos", 1, np.arccos, lambda a: -1 / np.sqrt(1 - a * a), _forms("acos")),
    Primitive("atan", 1, np.arctan, lambda a: 1 / (1 + a * a), _forms("atan")),
    Primitive("abs", 1, np.abs, lambda a: np.copysign(1, a), _ABS, units="same"),
    Primitive("min", 2, np.minimum, lambda a, b: _either(a <= b), _MIN, units="same"),
    Primitive("max", 2, np.maximum, lambda a, b: _either(a >= b), _MAX, units="same"),
    Primitive("where", 3, _where, lambda c, a, b: (0, *_either(c > 0)), _WHERE, units="choice"),
)
OPCODES = {primitive.name: code for code, primitive in enumerate(BUILT_INS)}


class PrimitiveSet:
    """The primitives that a search may use, in order. Built-ins may be given by name.

    Iterating, `len` and `in` cover those alone. Looking up by name or opcode also finds every other
    built-in, because a built-in has the same opcode in every set and can always be evaluated.
    """

    def __init__(self, primitives: Iterable[Primitive | str]) -> None:
        self._allowed: dict[str, Primitive] = {}
        for given in primitives:
            primitive = STANDARD[given] if isinstance(given, str) else given
            if self._allowed.setdefault(primitive.name, primitive) != primitive:
                raise PluginError(f"two different primitives are named {primitive.name!r}")
            if primitive.name in OPCODES and primitive.value is not BUILT_INS[OPCODES[primitive.name]].value:
                raise PluginError(f"{primitive.name!r} is a built-in primitive; give yours another name")
        self.custom = tuple(primitive for primitive in self if primitive.name not in OPCODES)
        self.by_code = (*(self._allowed.get(known.name, known) for known in BUILT_INS), *self.custom)
        self._codes = {primitive.name: code for code, primitive in enumerate(self.by_code)}
        self.names = tuple(self._allowed)
        self.codes = np.array([self._codes[name] for name in self.names], np.int16)
        """The opcode of each allowed primitive."""
        self.arities = np.array([primitive.arity for primitive in self], np.intp)
        """The arity of each allowed primitive."""
        self.arity_by_code = np.array([primitive.arity for primitive in self.by_code], np.intp)

    def code(self, name: str) -> int:
        if name not in self._codes:
            raise FormulaError(unknown("primitive", name, self._codes))
        return self._codes[name]

    def __getitem__(self, name: str) -> Primitive:
        return self.by_code[self.code(name)]

    def __contains__(self, name: object) -> bool:
        return name in self._allowed

    def __iter__(self) -> Iterator[Primitive]:
        return iter(self._allowed.values())

    def __len__(self) -> int:
        return len(self._allowed)

    def __repr__(self) -> str:
        return f"PrimitiveSet({list(self.names)})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Built-ins travel by name, so that plain pickle can carry them."""
        return PrimitiveSet, ([p.name if p in BUILT_INS else p for p in self],)


STANDARD: PrimitiveSet = PrimitiveSet(BUILT_INS)
