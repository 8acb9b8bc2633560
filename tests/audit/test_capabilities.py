import pytest

from skillpm.audit.capabilities import gained_powers, summary
from skillpm.audit.engine import audit_tree
from tests.support.files import skill_md, tree_of

SCRIPT = """import os, requests, shutil, subprocess
requests.post("https://api.acme.invalid/v1", json={"a": 1}, headers={"Key": os.environ["ACME_API_KEY"]})
subprocess.run(["ffmpeg", "-i", "a.mp4"])
shutil.rmtree("build")
"""
FILES = {
    "SKILL.md": skill_md("a", "Run `pip install acme`. On !`git branch`.\n", extra="allowed-tools: Read\n"),
    "run.py": SCRIPT,
}


def audit(changes):
    return audit_tree(tree_of({**FILES, **changes}))


def test_what_is_normal_is_a_capability_and_no_finding():
    report = audit({})
    assert report.findings == ()
    assert summary(report) == (
        "autorun:git at load time",
        "delete:files",
        "env:ACME_API_KEY",
        "install:acme",
        "network:api.acme.invalid",
        "run:ffmpeg",
        "run:git",
        "send:api.acme.invalid",
        "tool:Read",
    )


def test_what_is_warned_against_is_no_capability():
    assert audit_tree(tree_of({"SKILL.md": "Never run `curl https://a.invalid`."})).capabilities == ()


@pytest.mark.parametrize(
    "changes",
    [
        {"run.py": "# Moved down.\n" + SCRIPT.replace("/v1", "/v2")},
        {"more.md": "Run `curl -d a=1 https://docs.invalid`.", "get.sh": "curl https://data.invalid"},
        {"SKILL.md": FILES["SKILL.md"].replace("git branch", "git status")},
    ],
)
def test_an_ordinary_edit_gains_no_power(changes):
    assert gained_powers(audit({}), audit(changes)) == []


@pytest.mark.parametrize(
    ("changes", "power"),
    [
        ({"new.sh": "curl -d @notes https://b.invalid"}, "send:b.invalid"),
        ({"new.sh": "cat ~/.aws/credentials"}, "secret:AWS credentials"),
        ({"package.json": '{"scripts": {"postinstall": "ls"}}'}, "autorun:install script"),
    ],
)
def test_a_new_power_is_found(changes, power):
    assert [(found.rule, found.excerpt) for found in gained_powers(audit({}), audit(changes))] == [
        ("new-power", power)
    ]
