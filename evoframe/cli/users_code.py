"""Lets a recipe name functions from the user's own modules."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path


@contextmanager
def users_code(*folders: Path) -> Iterator[None]:
    """Find modules in these folders and the current one, and keep what they print out of the result."""
    before = sys.path.copy()
    sys.path += [str(folder.resolve()) for folder in (*folders, Path())]  # last, so that they hide nothing
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path[:] = before
