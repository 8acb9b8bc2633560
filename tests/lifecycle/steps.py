"""What the lifecycle tests do again and again."""

from contextlib import contextmanager

from tests.support.files import read_files


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def revise(repo, old="Step 1.", new="Step one.", path="skills/pdf/SKILL.md", **commit):
    replace_in(repo.path / path, old, new)
    return repo.commit({}, **commit)


def by_name(result):
    return {skill["name"]: skill for skill in result.json["skills"]}


def installed(world):
    return sorted(path.name for path in (world.project / ".agents/skills").iterdir())


def unplug(world):
    """Neither a source nor the cache can answer any more."""
    world.github.rename(world.root / "unplugged")
    world.run("cache", "clean")


@contextmanager
def unchanged(world):
    before = read_files(world.project)
    yield
    assert read_files(world.project) == before
