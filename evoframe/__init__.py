"""Give it a table of measurements, get back the formula behind it.

The public names are listed in `__init__.pyi` and load on first use, so the command line starts quickly.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
