"""Compiling with Numba: two decorators, a disk cache that stays right, and the time that it all takes."""

from evoframe.compiling.kernels import inner, kernel
from evoframe.compiling.timing import announce_compiling, compile_seconds

__all__ = ["announce_compiling", "compile_seconds", "inner", "kernel"]
