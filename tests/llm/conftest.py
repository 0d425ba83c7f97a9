import pytest

from tests.llm.calling import KEY


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
