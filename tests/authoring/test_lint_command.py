import re
from pathlib import Path

import pytest

from skillpm.authoring.lint.rules import RULES
from tests.authoring.checks import validated_sarif
from tests.support.files import Link, skill_md

ADVISED = {"skills/a/SKILL.md": skill_md("a", description="Converts spreadsheets to charts.")}
BROKEN = {"skills/b/SKILL.md": skill_md("b", "[it](gone.md)\n")}


def test_errors_fail_and_advice_does_not(world):
    world.write(ADVISED)
    assert "low description-when skills/a/SKILL.md:3" in world.run("lint").out
    world.run("lint", "--strict")
    world.run("lint", "--fail-on", "low", code=1)
    world.write(BROKEN)
    assert world.run("lint", code=1).out.endswith("Checked 2 skills: 1 error, 1 suggestion.\n")
    world.run("lint", "--ignore", "broken-link")


def test_json(world):
    world.write(BROKEN)
    [skill] = world.run("lint", "skills", "--json", code=1).json["skills"]
    assert (skill["name"], skill["path"], skill["valid"]) == ("b", str(world.project / "skills/b"), False)
    [found] = skill["findings"]
    assert [found[key] for key in ("rule", "severity", "file", "line")] == [
        "broken-link",
        "high",
        "SKILL.md",
        5,
    ]


def test_sarif_and_annotations_name_files_from_the_repository_root(world):
    world.write({**ADVISED, **BROKEN})
    run = validated_sarif(world.run("lint", "--format", "sarif", code=1, cwd=world.project / "skills").out)
    places = [
        (r["level"], r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) for r in run["results"]
    ]
    assert places == [("error", "skills/b/SKILL.md"), ("note", "skills/a/SKILL.md")]
    lines = world.run(
        "lint", "b", "--format", "github", code=1, cwd=world.project / "skills"
    ).out.splitlines()
    assert [line.partition("%0A")[0] for line in lines] == [
        "::error file=skills/b/SKILL.md,line=5,title=broken-link (high)::gone.md does not exist"
    ]


def test_files_stand_for_their_skill_once(world):
    world.write({**ADVISED, **BROKEN, "skills/a/assets/x.txt": "", "README.md": ""})
    result = world.run("lint", "skills/a/SKILL.md", "skills/a/assets/x.txt", "README.md", "--json")
    assert [skill["name"] for skill in result.json["skills"]] == ["a"]
    assert "there is no skill at README.md" in world.run("lint", "README.md", code=2).err


def test_a_linked_skill_is_checked_once(world):
    world.write({**BROKEN, ".claude/skills/b": Link("../../skills/b")})
    for path in (".claude/skills", "."):
        assert len(world.run("lint", path, "--json", code=1).json["skills"]) == 1


def test_fix_says_what_it_did(world):
    world.write({"a/SKILL.md": "\ufeff" + skill_md("a")})
    assert "`--fix` can make 1 safe repair" in world.run("lint", code=1).err
    assert "fixed frontmatter-start a/SKILL.md" in world.run("lint", "--fix").out
    assert world.run("lint").out == "Checked 1 skill: no problems.\n"


def test_a_pipeline_is_checked_by_its_own_rules(world):
    steps = "execute: [{type: prompt, template: '{{unset}}'}]\n"
    world.write({"p/skill.yaml": f"name: p\ndescription: Sums up a long text\n{steps}"})
    assert "pipeline-unknown-variable" in world.run("lint", code=1).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone"], "gone does not exist"),
        ([], "there is no skill at ."),
        (["--explain", "overlapp"], "Did you mean 'overlap'?"),
        (["--ignore", "longbody"], "Did you mean 'long-body'?"),
        (["--json", "--format", "sarif"], "cannot both"),
    ],
)
def test_bad_input(world, arguments, message):
    assert message in world.run("lint", *arguments, code=2).err


def test_the_manual_lists_every_rule_as_explain_does(world):
    page = (Path(__file__).parents[2] / "docs/lint.md").read_text("utf-8")
    listed = re.findall(r"^\| `([a-z-]+)` \| (high|medium|low) \| (.+?)\. ", page, re.MULTILINE)
    assert listed == [(rule.id, str(rule.severity), rule.summary) for rule in RULES.values()]
    assert RULES["overlap"].summary in world.run("lint", "--explain", "overlap").out
