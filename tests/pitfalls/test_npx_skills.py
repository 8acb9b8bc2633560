"""Lines from people's scripts, with `skill` in place of `npx skills`."""

import shlex

import pytest

from tests.support.files import read_files, skill_md, skills

BOTH = {".agents", ".claude"}


@pytest.fixture(autouse=True)
def repo(world):
    return world.repo("acme/tools", skills("pdf", "docx", "xlsx"))


def run(world, line, **options):
    return world.run(*shlex.split(line), **options)


def placed(root):
    return {(path.parts[-4], path.parts[-2]) for path in root.glob(".*/skills/*/SKILL.md")}


@pytest.mark.parametrize(
    ("line", "agents", "names"),
    [
        ("add acme/tools -y", {".agents"}, "pdf docx xlsx"),
        ("a acme/tools -s '*' -y --full-depth", {".agents"}, "pdf docx xlsx"),
        ("i acme/tools -s pdf docx -a claude-code codex -y", BOTH, "pdf docx"),
        (
            "install acme/tools --skill PDF --skill docx --agent claude-code --copy --yes",
            {".claude"},
            "pdf docx",
        ),
        ("install -y acme/tools@pdf -a cursor -a claude-code", BOTH, "pdf"),
        ("add -a claude-code cursor -s pdf -y acme/tools", BOTH, "pdf"),
        ('add acme/tools --skill=pdf -y --metadata \'{"origin": "ci"}\'', {".agents"}, "pdf"),
        ("i acme/tools --all", {".agents"}, "pdf docx xlsx"),
    ],
)
def test_add(world, line, agents, names):
    run(world, line)
    assert placed(world.project) == {(agent, name) for agent in agents for name in names.split()}


def test_a_star_is_every_agent(world):
    run(world, "add acme/tools -s pdf -a '*' -y")
    assert {agent for agent, _ in placed(world.project)} > {*BOTH, ".windsurf"}
    run(world, "remove pdf -a '*' -y")
    assert placed(world.project) == set() and world.locked == {}


@pytest.mark.parametrize(
    "line", ["add acme/tools -l", "i acme/tools --list", "use acme/tools@pdf", "use acme/tools -s pdf"]
)
def test_looking_installs_nothing(world, line):
    assert "Greets people" in run(world, line).out
    assert read_files(world.project) == {}


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("remove pdf docx -y", ["xlsx"]),
        ("rm -s pdf docx -y", ["xlsx"]),
        ("r --all", []),
        ("remove -s '*' -a claude-code universal -y", []),
        ("remove acme/tools -y", []),
    ],
)
def test_remove(world, line, left):
    run(world, "add acme/tools -a claude-code universal -y")
    run(world, line)
    assert placed(world.project) == {(agent, name) for agent in BOTH for name in left}


def test_global_add_list_update_and_remove(world, repo):
    run(world, "add acme/tools -g -s pdf -a claude-code -y")
    assert [s["name"] for s in run(world, "ls -g -a claude-code cursor --json").json["skills"]] == ["pdf"]
    repo.commit({"skills/pdf/new.md": "New."})
    run(world, "update -g -y")
    assert (world.home / ".claude/skills/pdf/new.md").is_file()
    run(world, "rm -g pdf -y")
    assert placed(world.home) == set() and read_files(world.project) == {}


@pytest.mark.parametrize("line", ["update -y", "upgrade pdf -y", "update -p -y", "update --project --yes"])
def test_check_only_reads_and_update_writes(world, repo, line):
    run(world, "add acme/tools -s pdf -y")
    before = read_files(world.project)
    newer = skill_md("pdf", "Newer.\n")
    repo.commit({"skills/pdf/SKILL.md": newer})
    assert "pdf" in run(world, line.replace(line.split()[0], "check", 1)).out
    assert read_files(world.project) == before
    run(world, line)
    assert world.installed("pdf") == {"SKILL.md": newer.encode()}


def test_experimental_install_restores_and_points_to_import_before_the_move(world):
    world.write({"skills-lock.json": '{"version": 1, "skills": {}}'})
    assert "skill import" in world.refuses("experimental_install")
    run(world, "add acme/tools -s pdf -y")
    world.move_to_teammate()
    run(world, "experimental_install")
    assert placed(world.project) == {(".agents", "pdf")}


@pytest.mark.parametrize("line", ["sync", "experimental_sync -y"])
def test_sync_says_what_to_do_in_its_place(world, line):
    assert "skill add ./node_modules/" in world.refuses(*line.split())


def test_find_init_and_version(world):
    assert "anthropics/skills" in run(world, "find pdf --owner anthropics").out
    run(world, "init my-skill")
    assert (world.project / "my-skill/SKILL.md").is_file()
    assert run(world, "-v").out.startswith("skillpm ")
