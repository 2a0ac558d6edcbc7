import pytest

from tests.models.local.conftest import checkpoint  # noqa: F401


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than a whole scripted trial."""
    monkeypatch.setattr("unswayed.rendering.plots.picture", lambda figure, kind: b"")
