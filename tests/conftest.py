"""Settings for the whole suite: one BLAS thread, and quick property tests that repeat exactly."""

import os

from hypothesis import HealthCheck, settings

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
settings.load_profile("quick")
