import pytest

from tests.reliability.scenes import Stage
from tests.support.files import read_files, skill_md, write_files


@pytest.fixture
def stage(world):
    return Stage(world)


@pytest.fixture
def canary(world):
    """A folder beside the project at which hostile input aims. The test fails if anything in it changes."""
    files = {"secret.txt": "canary secret\n", "alpha/SKILL.md": skill_md("alpha"), "1/keep.txt": "keep\n"}
    folder = write_files(world.root / "canary", files)
    before = read_files(folder), sorted(folder.rglob("*"))
    yield folder
    assert (read_files(folder), sorted(folder.rglob("*"))) == before


@pytest.fixture
def attempt(world):
    """Run a command that may fail, but only with an error of its own and no control character."""

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("SKILLPM_TRACEBACK", raising=False)
            result = world.run(*arguments, code=None)
        assert result.code in (0, 1, 2) and "This is a bug" not in result.err, result.text
        assert not set(result.text) & set("\x1b\x07\x9b\r\x08\u202e"), ascii(result.text)
        return result

    return run
