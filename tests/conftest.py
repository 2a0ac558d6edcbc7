import os
import sys

import pytest
from hypothesis import HealthCheck, settings

# Test processes run side by side, and torch's threads would spin waiting for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Ray has no build for these Pythons.
collect_ignore = ["running/test_workers.py"] if sys.version_info >= (3, 15) else []

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("UNSWAYED_CACHE", str(tmp_path_factory.mktemp("cache")))
