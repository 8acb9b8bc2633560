import random

import pytest

from tests.support.files import read_files, skills
from tests.support.githost import GitHost

FONT = random.Random(0).randbytes(200_000)


@pytest.fixture
def host(world):
    notes = {f"skills/plain/notes/{number}.md": f"Note {number}.\n" for number in range(70)}
    world.repo(
        "acme/tools",
        {**skills("plain", "artful"), **notes, "skills/artful/a.png": b"\x89PNG\r\n\x1a\n" + FONT},
    )
    with GitHost(world.github) as host:
        world.serve_github_from(host.url)
        yield host


def test_media_fetched_aside_arrive_whole_and_once(world, host):
    upstream = read_files(world.github / "acme/tools.git/skills")
    for command in (["add", "acme/tools", "--yes"], ["install", "--locked"]):
        world.run(*command)
        assert read_files(world.project / ".agents/skills") == upstream
        assert len(FONT) < host.take_counts()["bytes"] < 1.5 * len(FONT)
        world.move_to_teammate(command[0])


def test_media_of_other_skills_are_not_fetched(world, host):
    world.run("add", "acme/tools", "--skill", "plain", "--yes")
    assert host.take_counts()["bytes"] < len(FONT) / 4
