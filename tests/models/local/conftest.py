from functools import cache

import pytest

from tests.models.local import tiny


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """The name of a family's tiny model, built once."""
    return cache(lambda family: tiny.build(family, tmp_path_factory.mktemp(family)))
