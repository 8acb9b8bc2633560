import pytest

from skillpm.registry import local
from tests.registry.indexes import index_files
from tests.support.files import write_files


@pytest.fixture
def bundle(world, monkeypatch):
    """Stands an empty index in for the bundled one, and returns a function that fills it."""
    monkeypatch.setattr(local, "__file__", str(world.root / "package" / "local.py"))

    def fill(entries, advisories=""):
        return write_files(world.root / "package" / local.BUNDLED, index_files(entries, advisories))

    fill([])
    return fill
