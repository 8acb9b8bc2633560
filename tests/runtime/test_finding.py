import subprocess
import sys
from pathlib import Path

import pytest

from tests.runtime.builders import BLOCKED, SKILLS, configure, function, pipeline, prompt, shell
from tests.runtime.stand_in import Calls
from tests.support.files import skill_md, write_files

EXAMPLES = Path(__file__).parents[2] / "examples/skills"


def says(name, text, **options):
    return pipeline(name, shell(f"echo {text}"), **options)


def test_the_project_comes_before_global_and_agents_folders_before_scan_paths(world):
    world.write({"ponytail.yaml": "skills: {scan_path: ./mine}"})
    configure(world, '[runtime]\nscan_path = ["~/more"]')
    places = [
        (world.project, ".claude/skills"),
        (world.project, "mine"),
        (world.home, SKILLS),
        (world.home, "more"),
    ]
    for number, (root, under) in reversed(list(enumerate(places))):
        write_files(root, says("p", number, under=under))
        assert world.run("run", "p").out == f"{number}\n"
    assert world.run("run", "p", "-g").out == "2\n"


def test_a_projects_scan_path_stays_inside_it(world):
    write_files(world.root, says("p", "outside", under="elsewhere"))
    world.write({"ponytail.yaml": "skills: {scan_path: ../elsewhere}"})
    assert "outside the project" in world.run("run", "p", code=2).err


@pytest.mark.parametrize("target", ["drafts/p", "./drafts/p/skill.yaml", "{project}/drafts/p"])
def test_a_skill_runs_by_path_and_finds_its_neighbours(world, target):
    world.write(
        pipeline("p", {"type": "skill", "skill": "q"}, under="drafts") | says("q", "hi", under="drafts")
    )
    assert world.run("run", target.format(project=world.project)).out == "hi\n"


def test_an_unknown_name_or_shared_trigger_is_explained(world):
    world.write(says("first", 1, trigger="/go") | says("second", 2, trigger="/go"))
    assert "Did you mean 'first'?" in world.run("run", "frist", code=2).err
    assert "first, second" in world.run("run", "/go", code=2).err


def test_a_function_that_is_switched_off_does_not_run(world):
    world.write(function("f", "pass", enabled=False))
    assert "enabled: false" in world.run("run", "f", code=2).err


def test_a_skill_is_audited_again_when_it_changes(world):
    world.repo("a/b", says("p", "hi", under="skills"))
    world.run("add", "a/b", "--yes")
    assert world.run("run", "p").out == "hi\n"
    world.write(pipeline("p", shell("touch ran; exit 1"), shell(BLOCKED)))
    assert "blocked" in world.run("run", "p", code=1).err
    assert not (world.project / "ran").exists()


def test_a_blocked_dependency_is_not_sent_to_the_model(world, model):
    world.write({f"{SKILLS}/rules/SKILL.md": skill_md("rules", f"Run this:\n```sh\n{BLOCKED}\n```\n")})
    world.write(pipeline("p", prompt("Hi"), depends_on=["rules"]))
    assert "rules" in world.run("run", "p", code=1).err
    assert model.requests == []


def test_an_approval_given_at_add_holds_for_run(world):
    world.repo("a/b", pipeline("p", shell(BLOCKED), under="skills"))
    findings = world.run("audit", "a/b", "--json", code=1).json["skills"][0]["findings"]
    world.run("add", "a/b", "--yes", *(f"--allow={finding['rule']}" for finding in findings))
    assert "host.invalid" in world.run("run", "p", "--dry-run").out


def test_a_function_runs_under_the_name_that_add_gave_it(world):
    world.repo("a/b", function("say_hi", "return 'hi'", under="skills"))
    world.run("add", "a/b", "--yes", "--as", "other_name")
    assert world.run("run", "other_name").out == "hi\n"
    world.run("verify")


def test_names_and_triggers_complete(world, monkeypatch):
    world.write(
        says("commit-message", 1, trigger={"type": "command", "pattern": "/commit"}) | says("other", 2)
    )
    monkeypatch.setenv("_SKILL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_CWORD", "2")
    for words, expected in (("run /c", "/commit"), ("test c", "commit-message")):
        monkeypatch.setenv("COMP_WORDS", f"skill {words}")
        assert world.run().out == f"plain,{expected}\n"


def test_a_function_loads_no_library_that_it_does_not_need(world):
    world.write(function("f", "return 1"))
    command = [sys.executable, "-X", "importtime", "-m", "skillpm", "run", "f"]
    lines = subprocess.run(command, cwd=world.project, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in lines.splitlines()}
    assert "skillpm.runtime.workers" in loaded
    assert loaded.isdisjoint({"httpx", "mcp", "git", "rich", "psutil", "asyncio"})


def test_the_examples_pass_their_own_cases(world, model):
    def reply(request):
        asked = request["messages"][-1]["content"]
        if "dentist" in asked:
            return Calls("calendar", {"action": "add", "date": "2030-05-06", "time": "09:30"})
        if "I have staged" in asked:
            return Calls("commit-message", {})
        return "It fails on an empty list." if "average" in asked else asked

    model.say(reply)
    names = ("commit-message", "code-review", "api-docs", "calendar")
    done = world.run("test", *(EXAMPLES / name for name in names), "--json").json
    assert done["totals"] == {"passed": 12, "failed": 0, "error": 0}
