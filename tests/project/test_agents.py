import pytest

from skillpm.project.agents import all_agents
from tests.support.files import skill_md, skills, write_files


@pytest.fixture
def tools(world):
    return world.repo("acme/tools", skills("one", "two"))


def add(world, name, *flags, code=0):
    return world.run("add", "acme/tools", "--skill", name, "--yes", *flags, code=code)


def places(root, name):
    found = (path.parent.parent.relative_to(root) for path in root.rglob(f"{name}/SKILL.md"))
    return {path.as_posix() for path in found if ".skillpm" not in path.parts}


def test_the_first_add_records_universal_and_detected_agents_that_do_not_read_it(world, tools):
    write_files(world.home, {".claude/x": "", ".cursor/x": "", ".codeium/windsurf/x": ""})
    add(world, "one")
    assert world.toml("skills.toml")["agents"] == ["universal", "claude-code", "windsurf"]
    assert places(world.project, "one") == {".agents/skills", ".claude/skills", ".windsurf/skills"}


def test_a_later_agent_applies_to_that_skill_alone(world, tools):
    add(world, "one", "-a", "codex")
    add(world, "two", "-a", "Claude Code")
    assert (places(world.project, "one"), places(world.project, "two")) == (
        {".agents/skills"},
        {".claude/skills"},
    )


def test_adding_an_installed_skill_for_another_agent_keeps_the_first(world, tools):
    add(world, "one")
    add(world, "one", "-a", "claude-code", "roo")
    assert places(world.project, "one") == {".agents/skills", ".claude/skills", ".roo/skills"}
    world.run("remove", "one", "-a", "roo")
    world.run("install", "--locked")
    assert places(world.project, "one") == {".agents/skills", ".claude/skills"}


def test_removing_a_skill_from_its_last_agent_removes_it(world, tools):
    add(world, "one", "-a", "roo")
    assert "not installed for" in world.run("remove", "one", "-a", "claude-code", code=2).err
    world.run("remove", "one", "-a", "roo")
    assert world.locked == {}


def test_every_agent_gets_a_readable_copy(world, tools):
    add(world, "one", "-a", "*")
    assert places(world.project, "one") == {agent.project for agent in all_agents().values()}


def test_personal_agents_stay_out_of_the_shared_files(world, tools):
    add(world, "one")
    before = world.toml("skills.toml")
    write_files(world.config, {"config.toml": 'agents = ["roo"]'})
    world.run("install", "--locked", "-a", "claude-code")
    add(world, "two")
    assert places(world.project, "two") == {".agents/skills", ".claude/skills", ".roo/skills"}
    assert world.toml("skills.toml")["agents"] == before["agents"]
    world.run("remove", "--all", "-a", "claude-code")
    assert places(world.project, "two") == {".agents/skills", ".roo/skills"}


def test_a_folder_of_the_project_is_shared_and_any_other_is_personal(world, tools):
    outside = world.root / "elsewhere"
    add(world, "one", "--dir", "my/skills", "--dir", outside)
    assert world.toml("skills.toml")["agents"] == ["./my/skills"]
    add(world, "two")
    assert (outside / "two/SKILL.md").exists()
    world.run("remove", "two")
    assert [path.name for path in outside.iterdir()] == ["one"]


@pytest.mark.parametrize(
    ("agent", "variable", "folder"),
    [
        ("claude-code", None, ".claude/skills"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "moved/skills"),
        ("gemini-cli", "GEMINI_CLI_HOME", "moved/.gemini/skills"),
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/skills"),
        ("codex", "CODEX_HOME", ".agents/skills"),
    ],
)
def test_global_folders_follow_the_agents_variables(world, tools, agent, variable, folder):
    if variable:
        world.monkeypatch.setenv(variable, str(world.home / "moved"))
    add(world, "one", "-g", "-a", agent)
    assert places(world.home, "one") == {folder}
    assert (world.config / "skills.lock").exists()
    assert not (world.project / "skills.toml").exists()


def test_the_home_folder_is_never_a_project(world, tools):
    write_files(world.home, {".git/HEAD": "", "notes/x": ""})
    assert "--global" in world.run("add", "acme/tools", "--yes", cwd=world.home, code=2).err
    world.run("add", "acme/tools", "--yes", cwd=world.home / "notes")
    assert (world.home / "notes/skills.toml").exists()


def test_a_global_skill_that_shadows_a_locked_one_is_named(world, tools):
    add(world, "one", "-a", "claude-code")
    write_files(world.home, {".claude/skills/one/SKILL.md": skill_md("one")})
    assert "shadows" in world.run("install").err
    assert "shadows" in world.run("verify").err
