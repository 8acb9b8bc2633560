import pytest

from tests.lifecycle.steps import by_name, revise, unchanged
from tests.support.files import Executable, Link, read_files, skill_md, skills
from tests.support.githost import GitHost


@pytest.mark.parametrize("command", ["outdated", "check"])
def test_a_change_is_reported_and_nothing_is_touched(world, tools, command):
    locked, head = tools.head, revise(tools)
    before = read_files(world.project, skip=())
    row = world.run(command).out.splitlines()[1].split()
    assert row == ["pdf", "main", locked[:7], "main", head[:7], "main", head[:7], "outdated", "acme/tools"]
    assert by_name(world.run(command, "--exit-code", "--json", code=1))["pdf"]["outdated"] is True
    assert read_files(world.project, skip=()) == before


def test_only_a_skills_own_files_count(world, tools):
    tools.commit({"README.md": "New.\n", "skills/docx/more.md": "More.\n"})
    assert "up to date" in world.run("outdated", "--exit-code").out
    tools.commit({"skills/pdf/notes.md": Executable("Notes.\n")})
    world.run("outdated", "--exit-code", code=1)


def test_a_file_that_the_skill_links_to_is_its_own(world):
    files = {"shared.md": "One.\n", "skills/pdf/shared.md": Link("../../shared.md")}
    repo = world.repo("acme/tools", skills("pdf") | files)
    world.run("add", "acme/tools", "--yes")
    repo.commit({"shared.md": "Two.\n"})
    world.run("outdated", "--exit-code", code=1)


def test_an_unreachable_source_is_an_error_beside_the_answers(world, tools):
    other = world.repo("acme/other", skills("csv"))
    world.run("add", "acme/other", "--yes")
    other.path.rename(world.root / "away")
    result = world.run("outdated", code=2)
    assert "acme/other" in result.err
    assert "up to date" not in result.text
    revise(tools)
    found = by_name(world.run("outdated", "--json", code=2))
    assert (found["csv"]["status"], found["csv"]["outdated"]) == ("error", None)
    assert found["pdf"]["status"] == "outdated"


def test_offline_never_claims_to_be_up_to_date(world, tools):
    revise(tools)
    assert "were not asked" in world.run("outdated", "--offline").out


def test_skills_of_one_source_share_their_requests(world):
    names = [f"skill-{number}" for number in range(8)]
    repo = world.repo("acme/tools", skills(*names))
    with GitHost(world.github) as host:
        world.serve_github_from(host.url)
        world.run("add", "acme/tools", "--yes")
        host.take_counts()
        world.run("outdated", "--exit-code")
        assert host.take_counts()["requests"] == 2
        repo.commit({f"skills/{name}/SKILL.md": skill_md(name, "New.\n") for name in names})
        assert all(skill["outdated"] for skill in world.run("outdated", "--json").json["skills"])
        assert host.take_counts()["requests"] == 4


def test_diff_is_a_patch_of_what_update_would_do(world, tools):
    revise(tools)
    tools.commit({"skills/pdf/notes.md": None, "skills/pdf/logo.png": b"\0\1", "skills/docx/a.md": "No.\n"})
    with unchanged(world):
        lines = world.run("diff").out.splitlines()
        files = by_name(world.run("diff", "pdf", "--json"))["pdf"]["files"]
    assert {"--- a/pdf/SKILL.md", "-Step 1.", "+Step one.", "-Notes."} <= set(lines)
    assert any(line.startswith("+Binary file of 2 bytes") for line in lines)
    assert [tuple(file.values()) for file in files] == [
        ("SKILL.md", "changed"),
        ("logo.png", "added"),
        ("notes.md", "deleted"),
    ]


def test_a_skill_cannot_hide_lines_from_the_diff_or_steer_the_terminal(world, tools):
    tools.commit({"skills/pdf/.gitattributes": "* -diff\n", "skills/pdf/notes.md": "Seen\x1b[2K\rhere\n"})
    assert "+Seen\\x1b[2K\\rhere" in world.run("diff").out


def test_local_diff_shows_edits_without_the_source(world, tools, pdf):
    assert "No edits" in world.run("diff", "--local").err
    world.write({pdf / "notes.md": "Mine.\n", pdf / "__pycache__/a.pyc": b"\0"})
    tools.path.rename(world.root / "away")
    for _ in ("enabled", "disabled"):
        out = world.run("diff", "--local").out
        assert "-Notes.\n+Mine.\n" in out
        assert "pyc" not in out
        world.run("disable", "pdf")
