import pytest

from tests.support.files import skill_md, skills


@pytest.mark.parametrize("version", ["#v1.0.0", "@^1"])
def test_adding_for_another_agent_keeps_the_version(world, version):
    repo = world.repo("acme/tools", skills("pdf"), tag="v1.0.0")
    repo.commit({"skills/pdf/SKILL.md": skill_md("pdf", "Newer.")})
    world.run("add", f"acme/tools{version}", "--agent", "universal", "--yes")
    locked = world.locked
    world.run("add", "acme/tools", "--agent", "claude-code", "--yes")
    assert world.locked == locked
    assert world.installed("pdf", ".claude") == world.installed("pdf")
    world.run("verify")
    world.run("add", "acme/tools#HEAD", "--yes")
    assert world.locked["pdf"]["commit"] == repo.head


@pytest.mark.parametrize("sources", [(".", "./skills/pdf"), ("./skills/pdf", "./skills")])
def test_one_folder_reached_two_ways_is_one_skill(world, sources):
    world.write(skills("pdf"))
    for source in sources:
        world.run("add", source, "--yes")
    assert list(world.locked) == ["pdf"]
    world.run("verify")
