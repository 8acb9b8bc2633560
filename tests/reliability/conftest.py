import pytest

from tests.reliability.scenes import Stage


@pytest.fixture
def stage(world):
    return Stage(world)
