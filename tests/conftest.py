"""Makes every test run repeatable and single-threaded."""

import os

from hypothesis import HealthCheck, settings

# Read when NumPy and torch are first imported, and inherited by child processes.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
