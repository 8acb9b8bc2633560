import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.files import Executable, Link, read_files, skill_md, write_files


@pytest.fixture(autouse=True)
def programs(world):
    """A PATH without the system's programs, and a folder that Gemini CLI trusts."""
    world.monkeypatch.setenv("PATH", str(world.root / "bin"))
    world.monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    return world.root / "bin"


def doctor(world, *arguments, **options):
    result = world.run("doctor", *arguments, "--json", code=None, **options)
    assert result.code == any(problem["severity"] == "error" for problem in result.json["problems"])
    return result.json


def codes(report):
    return sorted(problem["code"] for problem in report["problems"])


def statuses(world, report, agent):
    return {
        os.path.relpath(skill["path"], world.root): skill["agents"][agent]
        for skill in report["skills"]
        if agent in skill["agents"]
    }


def add(world, *flags, **parts):
    source = write_files(world.root / "source", {"demo/SKILL.md": skill_md("demo", **parts)})
    world.run("add", source, "--yes", *flags)


def test_a_healthy_project_for_each_agent_that_is_present(world):
    write_files(world.home, {".claude/x": "", ".gemini/x": "", ".config/opencode/x": ""})
    add(world)
    before = read_files(world.root, skip=())
    report = doctor(world)
    assert [agent["id"] for agent in report["agents"]] == ["claude-code", "gemini-cli", "opencode"]
    assert codes(report) == []
    assert sorted(statuses(world, report, "opencode").values()) == ["copy", "loaded"]
    text = world.run("doctor").out
    assert ".claude/skills    1 loaded" in text and text.endswith("No problems found.\n")
    assert read_files(world.root, skip=()) == before


def test_with_no_agent_and_from_the_home_folder(world):
    write_files(world.home, {".agents/skills/mine/SKILL.md": skill_md("mine")})
    report = doctor(world, cwd=world.home)
    assert [(skill["scope"], skill["agents"]) for skill in report["skills"]] == [
        ("user", {"universal": "loaded"})
    ]


# What Gemini CLI 0.72 and OpenCode 1.19 do with each; bench/doctor_agents.py asks them.
@pytest.mark.parametrize(
    ("path", "text", "gemini", "opencode"),
    [
        ("a", "\ufeff" + skill_md("a").replace("\n", "\r\n"), "loaded", "loaded"),
        ("a", skill_md("a", description="Use when: asked"), "loaded", "loaded"),
        ("no", skill_md("no"), "loaded", "loaded"),
        ("a", skill_md("a").encode("utf-16"), "loaded", "skipped"),
        ("a", skill_md("a", extra="license: a\nlicense: b\n"), "loaded", "skipped"),
        ("a", skill_md("2048"), "loaded", "skipped"),
        ("a", "\n" + skill_md("a"), "skipped", "skipped"),
        ("a", "", "skipped", "skipped"),
        ("a", "---\nname: a\n---\n", "skipped", "skipped"),
        ("group/a", skill_md("a"), "skipped", "loaded"),
        (".a", skill_md("a"), "skipped", "loaded"),
    ],
)
def test_agents_differ_on_what_they_load(world, path, text, gemini, opencode):
    world.write({f".agents/skills/{path}/SKILL.md": text})
    report = doctor(world, "-a", "gemini-cli,opencode")
    [skill] = report["skills"]
    assert skill["agents"] == {"gemini-cli": gemini, "opencode": opencode}
    blamed = {agent for problem in report["problems"] for agent in problem["agents"]}
    assert blamed == {agent for agent, status in skill["agents"].items() if status == "skipped"}


def test_what_is_not_known_of_an_agent_is_not_claimed(world):
    world.write({".agents/skills/a/SKILL.md": "\ufeff" + skill_md("a")})
    [problem] = doctor(world, "-a", "amp")["problems"]
    assert (problem["severity"], "may be skipped" in problem["message"]) == ("warning", True)
    world.run(*problem["fix"].split("`")[1].split()[1:])
    assert codes(doctor(world, "-a", "amp")) == []


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"a/skill.md": skill_md("a")}, "file-name"),
        ({"a.md": skill_md("a")}, "file-name"),
        ({"a.zip": ""}, "file-name"),
        ({"a/notes.txt": ""}, "no-skill-file"),
        ({"a": Link("../gone")}, "broken-link"),
        ({"a/SKILL.md": Link("gone.md")}, "broken-link"),
        ({"a/a/SKILL.md": skill_md("a")}, "wrong-depth"),
        ({"a/skill.yaml": "name: a\nexecute: []\n"}, "not-for-agents"),
    ],
)
def test_what_was_meant_as_a_skill(world, files, code):
    write_files(
        world.project / ".claude/skills", {**files, "b/SKILL.md": skill_md("b"), "b/loop": Link("..")}
    )
    [problem] = doctor(world, "a", "-a", "claude-code")["problems"]
    assert (problem["code"], problem["skill"], bool(problem["fix"])) == (code, "a", True)


@pytest.mark.parametrize(
    ("agent", "folder", "project", "user"),
    [
        ("claude-code", ".claude", "shadowed", "loaded"),
        ("gemini-cli", ".agents", "loaded", "shadowed"),
        ("github-copilot", ".agents", "loaded", "shadowed"),
        ("codex", ".agents", "loaded", "loaded"),
        ("opencode", ".agents", "unsure", "unsure"),
    ],
)
def test_a_name_in_both_scopes(world, agent, folder, project, user):
    world.write({f"{folder}/skills/a/SKILL.md": skill_md("a", extra="version: 2.0.0\n")})
    write_files(
        world.home, {f"{folder}/skills/a/SKILL.md": skill_md("a", extra="metadata: {version: 1.5.0}\n")}
    )
    report = doctor(world, "-a", agent)
    assert statuses(world, report, agent) == {
        f"project/{folder}/skills/a": project,
        f"home/{folder}/skills/a": user,
    }
    [problem] = report["problems"]
    assert "version 2.0.0" in problem["message"] and "version 1.5.0" in problem["message"]


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("claude-code", "project/.claude/settings.local.json", '{"skillOverrides": {"a": "off"}}'),
        ("gemini-cli", "home/.gemini/settings.json", '\ufeff{"skills": {"disabled": ["A", /* // */]}} // "'),
        ("gemini-cli", "project/.gemini/settings.json", '{"skills": {"disabled": ["a"]}}'),
        ("codex", "home/.codex/config.toml", '[[skills.config]]\nname = "a"\nenabled = false\n'),
        ("opencode", "project/opencode.jsonc", '{"permission": {"skill": {"*": "deny", "b*": "allow"}}}'),
    ],
)
def test_switched_off_in_the_agents_own_settings(world, agent, file, text):
    folder = ".claude" if agent == "claude-code" else ".agents"
    world.write({f"{folder}/skills/{name}/SKILL.md": skill_md(name) for name in "ab"})
    write_files(world.root, {file: text})
    [problem] = doctor(world, "-a", agent)["problems"]
    assert (problem["code"], problem["skill"], str(world.root / file) in problem["fix"]) == (
        "disabled",
        "a",
        True,
    )
    write_files(world.root, {file: text[:20]})
    assert codes(doctor(world, "-a", agent)) == []


def test_gemini_reads_a_project_only_where_it_starts_and_if_trusted(world):
    world.write({".agents/skills/a/SKILL.md": skill_md("a"), "sub/x": ""})
    assert codes(doctor(world, "-a", "gemini-cli,opencode", cwd=world.project / "sub")) == ["closed-folder"]
    world.monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    assert codes(doctor(world, "-a", "gemini-cli")) == ["closed-folder"]
    rules = {str(world.root): "DO_NOT_TRUST", str(world.project / "sub"): "TRUST_PARENT"}
    write_files(world.home, {".gemini/trustedFolders.json": json.dumps(rules)})
    assert codes(doctor(world, "-a", "gemini-cli")) == []


def test_a_skill_in_a_folder_that_the_agent_does_not_read(world):
    add(world, "-a", "universal")
    [problem] = doctor(world, "Demo", "-a", "claude-code")["problems"]
    assert problem["code"] == "not-installed"
    world.run(*problem["fix"].split("`")[1].split()[1:])
    assert codes(doctor(world, "demo", "-a", "claude-code")) == []
    assert "Did you mean 'demo'?" in world.run("doctor", "dmeo", code=2).err


def test_missing_needs_are_named_and_nothing_is_run(world, programs):
    requires = {"bins": ["jq", "here"], "env": ["API_KEY"], "skills": ["helper"]}
    write_files(programs, {"here": Executable(f"#!/bin/sh\n: > {world.root}/ran\n")})
    extra = f"metadata: {json.dumps({'openclaw': {'requires': requires}})}\n"
    world.write({".agents/skills/a/SKILL.md": skill_md("a", extra=extra)})
    assert [problem["message"] for problem in doctor(world)["problems"]] == [
        "it needs the program jq",
        "it needs the variable API_KEY",
        "it needs the skill helper, which is not loaded",
    ]
    assert not (world.root / "ran").exists()


def test_drift_from_the_lock(world):
    add(world, "-a", "universal")
    world.write({".agents/skills/demo/notes.md": "mine"})
    [problem] = doctor(world)["problems"]
    assert (problem["code"], "notes.md" in problem["message"]) == ("lock-modified", True)
    (world.project / ".agents/skills/demo").rename(world.root / "away")
    assert codes(doctor(world, "demo")) == ["lock-missing"]
    world.write({"skills.lock": "<<<<<<< ours\n", ".agents/skills/b.md": ""})
    assert codes(doctor(world)) == ["damaged-files", "file-name"]


def test_the_budget_and_the_heaviest_skills(world):
    files = {f"s{n}/SKILL.md": skill_md(f"s{n}", description="x" * (1000 + n)) for n in range(7)}
    files["long/SKILL.md"] = skill_md("long", description="x" * 1000, extra=f"when_to_use: {'y' * 1000}\n")
    files["manual/SKILL.md"] = skill_md("manual", extra="disable-model-invocation: true\n")
    write_files(world.project / ".claude/skills", files)
    report = doctor(world, "-a", "claude-code")
    [agent] = report["agents"]
    assert (agent["characters"], agent["budget"]) == (7 * 1002 + 21 + 4 + 1536, 8000)
    assert [skill["name"] for skill in agent["heaviest"][:2]] == ["long", "s6"]
    assert codes(report) == ["cut-description", "over-budget"]
    assert codes(doctor(world, "-a", "claude-code", "--context", "1000000")) == ["cut-description"]


def test_an_agent_that_started_before_the_change_needs_a_reload(world):
    world.write({"gemini": "input()", ".agents/skills/a/SKILL.md": skill_md("a")})
    with subprocess.Popen([sys.executable, "gemini"], cwd=world.project, stdin=subprocess.PIPE) as agent:
        for seconds, expected in ((-60, []), (60, ["reload"])):
            for path in (".agents/skills", ".agents/skills/a/SKILL.md"):
                os.utime(world.project / path, (time.time() + seconds,) * 2)
            assert codes(doctor(world, "-a", "gemini-cli")) == expected
        agent.communicate(b"\n")
    assert codes(doctor(world, "-a", "gemini-cli")) == []


def test_the_systems_skill_command(world, programs):
    write_files(programs, {"skill": Executable("#!/bin/sh\n# skillpm\n")})
    assert codes(doctor(world)) == []
    write_files(programs, {"skill": Executable("\x7fELF\0procps-ng 4.0\0")})
    assert codes(doctor(world)) == ["wrong-command"]
