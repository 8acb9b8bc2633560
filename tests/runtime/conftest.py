import pytest

from tests.runtime.stand_in import StandIn


@pytest.fixture
def model(world):
    with StandIn() as server:
        world.monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        world.monkeypatch.setenv("SKILLPM_MODEL", "stand-in")
        yield server
        server.shutdown()
