import pytest

from tests.releases import skip_drawing


@pytest.fixture
def undrawn(monkeypatch):
    skip_drawing(monkeypatch)
