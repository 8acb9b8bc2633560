from xml.etree import ElementTree

import pytest

from skillpm.project.scope import find_scope
from skillpm.runtime.outcome import Outcome, Status
from skillpm.runtime.scaffold import scaffold
from skillpm.runtime.testing.cases import read_cases, unmet
from skillpm.runtime.trial import failures_of
from skillpm.skill.model import Kind
from tests.runtime.builders import BLOCKED, SKILLS, cases, function, pipeline, prompt, shell
from tests.runtime.stand_in import Calls
from tests.support.files import skill_md, tree_of

HI = pipeline("p", shell("echo hi"))
SAYS_HI = {"name": "says hi", "expect": {"equals": "hi"}}


def statuses(done):
    return [case["status"] for skill in done.json["skills"] for case in skill["cases"]]


@pytest.mark.parametrize(
    ("expect", "good", "bad"),
    [
        ("{equals: hi}", "hi\n", "hi there"),
        ("{equals: ''}", "", "hi"),
        ("{equals: {a: [1]}}", {"a": [1]}, {"a": [True]}),
        ("{contains: [a, b]}", "ab", "a"),
        ("{not_contains: b}", "a", "ab"),
        ("{pattern: '^f.x$'}", "fix", "prefix"),
        ("{fields: {a.0.b: null}}", {"a": [{"b": None}]}, {"a": [{}]}),
        ("{fields: {day: 2030-01-02}}", '```json\n{"day": "2030-01-02"}\n```', "2030-01-02"),
    ],
)
def test_each_expectation_can_pass_and_fail(expect, good, bad):
    (case,) = read_cases(tree_of({"tests/a.yml": f"cases: [{{expect: {expect}}}]"}))
    assert list(unmet(case.body.expect, Outcome(Status.OK, good))) == []
    assert len(list(unmet(case.body.expect, Outcome(Status.OK, bad)))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "cases: [{name: nothing expected}]",
        "cases: [{expect: {contians: hi}}]",
        "cases: [{expect: {contains: []}}]",
        "cases: [{expect: {pattern: '('}}]",
        "cases: [{request: Say hi, triggers: false}]",
        "cases: [",
        "cases: 3",
    ],
)
def test_a_case_that_could_not_run_is_not_a_pass(world, text):
    world.write(HI | {f"{SKILLS}/p/tests/a.yaml": text})
    assert statuses(world.run("test", "p", "--json", code=2)) == ["error"]


def test_other_files_are_left_alone_and_no_cases_is_no_success(world):
    others = {"test_it.py": "open('ran', 'w')", "data.json": "{", "fixture.yaml": "a: 1"}
    world.write(HI | {f"{SKILLS}/p/tests/{name}": text for name, text in others.items()})
    assert "no test cases" in world.run("test", code=2).err
    world.write(cases("p", SAYS_HI))
    assert statuses(world.run("test", "--json")) == ["passed"]


def test_a_blocked_skills_cases_do_not_run(world):
    world.write(pipeline("p", shell("exit 1"), shell(BLOCKED)) | cases("p", SAYS_HI))
    done = world.run("test", "p", "--json", code=1)
    assert statuses(done) == ["error"]
    assert "blocked" in done.out


def test_cases_run_apart_from_the_project_and_from_each_other(world):
    world.write(pipeline("p", shell("echo x >> marks; cat marks")))
    world.write(cases("p", {"expect": {"equals": "x"}}, {"before": [{}], "expect": {"equals": "x\nx"}}))
    assert statuses(world.run("test", "p", "--json", "--repeat", 2)) == ["passed", "passed"]
    assert not (world.project / "marks").exists()


def test_one_bad_repeat_fails_the_case(world, model):
    world.write(pipeline("p", prompt("Hi")) | cases("p", SAYS_HI))
    model.say("hi", "bye", "hi")
    assert "failed  says hi (2/3)" in world.run("test", "p", "--repeat", 3, code=1).out


def test_triggers_are_judged_among_the_other_skills_and_nothing_runs(world, model):
    world.write(HI | function("f", f"open({str(world.root / 'ran')!r}, 'w')", parameters=[{"name": "who"}]))
    wanted, unwanted = {"request": "a", "arguments": {"who": "Ada"}}, {"request": "b", "triggers": False}
    world.write(cases("f", wanted, wanted, wanted, unwanted, unwanted))
    model.say(Calls("f", {"who": "Ada"}), Calls("f", {"who": "Bo"}), "No.", Calls("p", {}), Calls("f", {}))
    done = world.run("test", "f", "--json", code=1)
    assert statuses(done) == ["passed", "failed", "failed", "passed", "failed"]
    assert len(model.requests[0]["tools"]) == 2
    assert not (world.root / "ran").exists()


def test_a_case_cannot_consent_to_a_script(world, model):
    world.write({f"{SKILLS}/s/SKILL.md": skill_md("s"), f"{SKILLS}/s/a.sh": "echo hi"})
    world.write(cases("s", {**SAYS_HI, "confirm": True}))
    model.say(*[Calls("run_script", {"path": "a.sh"})] * 2, "hi")
    assert "--yes" in world.run("test", "s", code=2).out
    assert statuses(world.run("test", "s", "--yes", "--json")) == ["passed"]


def test_changes_since_the_last_run_are_shown(world):
    loose = {"name": "loose", "expect": {"contains": "hi"}}
    world.write(HI | cases("p", SAYS_HI, loose, {**loose, "name": "old"}))
    assert "(" not in world.run("test", "p").out
    world.write(
        pipeline("p", shell("echo hi there")) | cases("p", SAYS_HI, loose, {**loose, "name": "fresh"})
    )
    shown = world.run("test", "p", code=1).out
    assert all(
        part in shown for part in ("hi (was passed)", "loose (output changed)", "fresh (new)", "removed old")
    )


def test_junit_is_well_formed_whatever_a_case_holds(world):
    world.write(
        HI | cases("p", SAYS_HI, {"name": "<é\x1b ##[a]", "expect": {"equals": "no"}}, {"name": "empty"})
    )
    printed = world.run("test", "p", "--format", "junit", "--junit", "out/report.xml", code=1).out
    assert printed == (world.project / "out/report.xml").read_text()
    root = ElementTree.fromstring(printed)
    assert root.attrib == {"tests": "3", "failures": "1", "errors": "1"}
    assert root.find(".//testcase[failure]").get("name") == "<é\\x1b ##[a]"


def test_a_tree_is_tried_before_it_is_installed(world, monkeypatch):
    monkeypatch.chdir(world.project)
    files, scope = scaffold(Kind.FUNCTION, "greet"), find_scope(False)
    assert failures_of("greet", tree_of(files), scope) == []
    (failure,) = failures_of(
        "greet", tree_of({**files, "index.py": files["index.py"].replace("Hello", "Bye")}), scope
    )
    assert "greets by name" in failure
    (failure,) = failures_of("sum", tree_of(scaffold(Kind.PIPELINE, "sum")), scope)
    assert "needs a model" in failure
