"""Runs a formula's exports, to learn what they compute. Only a plugin author's own templates come here."""

import ctypes
import runpy
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import sympy

from evoframe.formula.primitives import OPCODES, Primitive
from evoframe.formula.results.formula import Formula
from evoframe.testing.contracts import Breach

FORMS = "printed form against value"

type Reader = Callable[..., complex]


def readers(formula: Formula, primitive: Primitive) -> dict[str, Reader]:
    """A function for each form that the primitive has and this machine can run."""
    found: dict[str, Reader] = {}
    languages = {"text": _text, "python": _python, "sympy": _sympy} | (
        {"c": _c} if shutil.which("cc") else {}
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for language, load in languages.items():
            if language in ("text", *primitive.forms) or primitive.name in OPCODES:
                try:
                    found[language] = load(formula, Path(folder))
                except Exception as error:
                    raise Breach(FORMS, f"its {language} form cannot be read: {error}") from error
    return found


def _text(formula: Formula, _: Path) -> Reader:
    parsed = Formula.parse(formula.text, formula.names, formula.primitives)
    return lambda *point: float(parsed.predict([point])[0])


def _python(formula: Formula, folder: Path) -> Reader:
    (path := folder / "formula.py").write_text(formula.to_python())
    predict = runpy.run_path(str(path))["predict"]
    return lambda *point: float(predict([point, point])[0])  # two rows, so that it must work on arrays


def _sympy(formula: Formula, _: Path) -> Reader:
    expression = sympy.sympify(formula.export("sympy"))
    symbols = [sympy.Symbol(name) for name in formula.names]
    return lambda *point: complex(
        expression.xreplace(dict(zip(symbols, map(sympy.Float, point), strict=True)))
    )


def _c(formula: Formula, folder: Path) -> Reader:
    library = str(folder / "formula.so")
    command = [
        "cc",
        "-shared",
        "-fPIC",
        "-Werror=implicit-function-declaration",
        "-xc",
        "-",
        "-o",
        library,
        "-lm",
    ]
    if (built := subprocess.run(command, input=formula.to_c(), text=True, capture_output=True)).returncode:
        raise ValueError(built.stderr)
    predict = ctypes.CDLL(library).predict
    predict.restype = ctypes.c_double
    return lambda *point: predict((ctypes.c_double * len(point))(*point))
