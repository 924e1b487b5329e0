"""Settings for the whole suite: one BLAS thread, and quick property tests that repeat exactly."""

import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from evoframe import hookimpl
lazy from evoframe.registry import registry

# BLAS reads these when NumPy is first imported, here and in every subprocess.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

# No deadline, since the first example may wait for Numba to compile.
settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# `pytest --hypothesis-profile deep` draws new examples each time, and prints how to repeat a failure.
settings.register_profile(
    "deep", settings.get_profile("quick"), max_examples=1000, derandomize=False, print_blob=True
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def ctrl_c():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture
def install():
    """Registers parts as the plugin "mine", for one test."""

    def register(**parts):
        hooks = {f"evoframe_{kind}": hookimpl(lambda found=found: found) for kind, found in parts.items()}
        registry().register("mine", type("Plugin", (), {k: staticmethod(v) for k, v in hooks.items()})())

    yield register
    registry.cache_clear()
