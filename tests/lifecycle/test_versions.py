import pytest

from skillpm.errors import SkillpmError
from skillpm.sources.versions import newest, releases
from tests.lifecycle.steps import by_name, replace_in, revise, unchanged
from tests.support.files import skill_md, skills

TAGS = ["v0.2.1", "v0.3.0", "1.2.0", "v1.2.9", "v1.10.0", "v2.0.0", "v2.1.0-rc.1", "latest", "other-v9.0.0"]


def release(repo, *tags, name="pdf"):
    for tag in tags:
        repo.commit({f"skills/{name}/SKILL.md": skill_md(name, f"{tag}\n")}, tag=tag)


@pytest.mark.parametrize(
    ("wanted", "tag"),
    [
        (">=1.2,<2", "v1.10.0"),
        (">= 1.2 < 2", "v1.10.0"),
        ("^1.2", "v1.10.0"),
        ("^v1.2", "v1.10.0"),
        ("~1.2", "v1.2.9"),
        ("^0.2", "v0.2.1"),
        ("1.x", "v1.10.0"),
        ("1.2.0", "1.2.0"),
        ("*", "v2.0.0"),
        ("^2", "v2.0.0"),
        (">=2.1.0-rc.1", "v2.1.0-rc.1"),
        (">=2.1", None),
    ],
)
def test_ranges(wanted, tag):
    found = newest(releases(TAGS, ["pdf"]), wanted)
    assert (found and found.tag) == tag


@pytest.mark.parametrize("wanted", ["", "main", ">=", "^1.2 || ^2"])
def test_what_is_no_range_is_refused(wanted):
    with pytest.raises(SkillpmError, match="not a version range"):
        newest([], wanted)


@pytest.mark.parametrize("name", ["pdf", "pdf-v2", "oauth2"])
@pytest.mark.parametrize("form", ["{}-v1.2.0", "{}@1.2.0", "{}/v1.2.0", "@acme/{}@1.2.0"])
def test_a_skills_own_tags_come_first(name, form):
    assert [one.tag for one in releases([*TAGS, form.format(name)], [name])] == [form.format(name)]


def test_an_update_stays_in_the_range_and_outdated_shows_what_lies_beyond(world):
    repo = world.repo("acme/tools", skills("pdf"), tag="v1.2.0")
    world.run("add", "acme/tools@^1.2", "--yes")
    release(repo, "v1.3.0", "v1.4.0-beta.1", "v2.0.0", "v3.0.0rc1")
    skill = by_name(world.run("outdated", "--json"))["pdf"]
    assert [skill[key]["ref"] for key in ("current", "allowed", "newest")] == ["v1.2.0", "v1.3.0", "v2.0.0"]
    world.run("update")
    assert (world.locked["pdf"]["ref"], world.locked["pdf"]["version"]) == ("v1.3.0", "^1.2")
    assert "held back" in world.run("outdated", "--exit-code").out
    replace_in(world.project / "skills.toml", "^1.2", "^2")
    world.run("update")
    assert world.locked["pdf"]["ref"] == "v2.0.0"
    world.run("install", "--locked")


def test_skills_of_one_source_follow_their_own_tags(world):
    repo = world.repo("acme/tools", skills("pdf", "docx"))
    release(repo, "pdf-v1.0.0")
    release(repo, "docx@1.5.0", name="docx")
    world.run("add", "acme/tools@^1", "--skill", "pdf", "docx", "--yes")
    assert [pin["ref"] for pin in world.locked.values()] == ["docx@1.5.0", "pdf-v1.0.0"]
    release(repo, "pdf-v1.1.0")
    world.run("update")
    assert [pin["ref"] for pin in world.locked.values()] == ["docx@1.5.0", "pdf-v1.1.0"]


@pytest.mark.parametrize("held", ["v1.0.0", "commit"])
def test_a_tag_or_commit_holds_a_skill_back(world, held):
    repo = world.repo("acme/tools", skills("pdf"), tag="v1.0.0")
    world.run("add", f"acme/tools#{repo.head if held == 'commit' else held}", "--yes")
    release(repo, "v1.1.0")
    with unchanged(world):
        skill = by_name(world.run("outdated", "--json"))["pdf"]
        world.run("update")
    assert (skill["status"], skill["newest"]["commit"]) == ("held back", repo.head)


@pytest.mark.parametrize("asked", ["v1.0.0", "^1"])
def test_a_moved_tag_is_reported(world, asked):
    repo = world.repo("acme/tools", skills("pdf"), tag="v1.0.0")
    world.run("add", f"acme/tools@{asked}", "--yes")
    locked, head = repo.head, revise(repo, "hello", "hi", tag="v1.0.0")
    for command in ("outdated", "update"):
        said = f"the tag v1.0.0 of acme/tools has moved from {locked[:7]} to {head[:7]}"
        assert said in world.run(command).err
    assert world.locked["pdf"]["commit"] == head


def test_a_branch_is_followed(world):
    repo = world.repo("acme/tools", skills("pdf"))
    repo.git("branch", "next")
    world.run("add", "acme/tools@next", "--yes")
    revise(repo, "hello", "hi")
    world.run("outdated", "--exit-code")
    repo.git("branch", "-f", "next")
    assert "tag" not in world.run("update").err
    assert (world.locked["pdf"]["ref"], world.locked["pdf"]["commit"]) == ("next", repo.head)
    world.run("install", "--locked")


def test_a_name_that_is_both_a_ref_and_a_skill_shows_the_two_spellings(world):
    world.repo("acme/tools", skills("pdf"), tag="pdf")
    err = world.run("add", "acme/tools@pdf", "--yes", code=2).err
    assert "acme/tools#pdf" in err
    assert "acme/tools --skill pdf" in err
